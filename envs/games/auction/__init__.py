"""Sealed-bid auctions in three formats."""
