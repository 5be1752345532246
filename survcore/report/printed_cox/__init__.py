"""The Cox model on paper: its equation, a worked example and a nomogram. The way in is `section`."""
