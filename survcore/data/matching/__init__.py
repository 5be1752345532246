"""Fitting another hospital's columns and values to a model's: what the user says, and what must be asked."""
