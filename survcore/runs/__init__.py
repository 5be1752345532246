"""Plans, the workflow, results, and the store and jobs that keep them."""
