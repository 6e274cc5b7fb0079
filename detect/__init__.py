"""A labelled table in, a detector and its scores out. Knows nothing of the simulator."""
