"""The seats that need no search."""
