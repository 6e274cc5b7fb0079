"""The replay: one run of the simulator, as a page that plays it back."""
