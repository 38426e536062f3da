"""The conformance suite behind `hagglegym check`."""
