"""The seats that search: one script, whose switches make it `searcher`, `bargainer`, `stubborn` or `no_trade`."""
