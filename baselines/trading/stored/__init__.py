"""What only stored runs need in order to play. Their weights fix every number here. Nothing imports this folder."""
