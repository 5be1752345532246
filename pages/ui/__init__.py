"""What the pages are made of: shared parts here, and a folder for each page."""
