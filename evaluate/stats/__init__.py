"""Functions of arrays, which know no game and no policy."""
