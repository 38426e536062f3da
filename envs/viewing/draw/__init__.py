"""Pictures as plain shapes, and those shapes as pixels."""
