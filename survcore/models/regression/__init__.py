"""Penalised Cox regression, for the Cox model and for blends with it. The way in is `ridge.fit_ridge`."""
