"""From bytes or a DataFrame to a typed table. The way in is `reading.read_table`; nothing here knows of survival."""
