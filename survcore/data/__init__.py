"""From a table and a spec to a cohort, and from a cohort to numbers. The way in is `cohort.build_cohort`."""
