"""Records and results, and the runs that give them."""
