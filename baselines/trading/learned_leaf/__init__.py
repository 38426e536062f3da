"""A leaf score that is learnt from the search's own games."""
