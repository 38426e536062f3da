"""Measuring policies so that seating and luck can't fake a result."""
