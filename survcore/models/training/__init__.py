"""Many networks trained as one stack. The way in is `loop.train`."""
