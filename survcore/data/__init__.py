"""From a table and a spec to a cohort, and from a cohort to numbers. The way in is `cohort.build_cohort`.

steps        the user's changes to cells, which are replayed for new patients
rows/        from rows to patients: conditions, IDs, repeats, visits, a second table
outcome/     each patient's time, status and entry
population   those three in order, accounting for every row
predictors/  types, odd values, copies, and columns known only later
encoding     from predictors to numbers
"""
