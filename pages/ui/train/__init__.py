"""The Train page: a plan's inputs, and a run as it goes."""
