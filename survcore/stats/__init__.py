"""Survival statistics that know no model."""
