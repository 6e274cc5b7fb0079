"""Models that fit a mote, and their C source."""
