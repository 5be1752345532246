"""What only the dashboard needs: the run store, uploads, and the queue and workers that train in the background."""
