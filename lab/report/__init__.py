"""Reports: what they say, their figures, and the page that holds them."""
