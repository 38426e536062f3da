"""One player proposes a split, and the other takes it or leaves both with nothing."""
