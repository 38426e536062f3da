"""Learned policies: networks, run folders and other people's models. Only some of these load torch."""
