"""Choosing the model that Patient, Predict, Explore and Validate share."""
