"""Plans, the workflow and its results. The way in is `workflow.run`."""
