"""The iterated dilemma: two traders share or snatch."""
