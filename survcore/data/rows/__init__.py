"""From the rows of a table to one row for each patient."""
