"""Files that leave the program: models, figures and tables."""
