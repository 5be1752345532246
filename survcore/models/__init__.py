"""The networks, the Cox model and the loop that trains them."""
