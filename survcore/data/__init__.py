"""From a file as it was exported to a cohort, and from a cohort to numbers."""
