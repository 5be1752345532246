"""The Results page, whose findings Validate shows too."""
