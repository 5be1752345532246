"""Which columns predict, and as what. The way in is `selection.select_predictors`."""
