"""When each patient's follow-up began and ended, and how. The way in is `follow_up.read_follow_up`."""
