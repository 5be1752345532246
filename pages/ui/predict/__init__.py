"""The Predict page, and the table of new patients that other pages share."""
