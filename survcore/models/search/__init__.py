"""The search for settings. The way in is `halving.search`."""
