"""A result written up for readers."""
