"""Observed outcomes and validations, drawn."""
