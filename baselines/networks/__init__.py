"""Our networks, and the seat in which one plays."""
