"""The Data page: from a file to a confirmed cohort."""
