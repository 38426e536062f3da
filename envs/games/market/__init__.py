"""Warehouse robots bid for hauling jobs in reverse auctions."""
