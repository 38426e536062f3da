"""Playing duplicate deals, and keeping the games."""
