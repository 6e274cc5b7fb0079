"""For the classroom: the lessons, the playground, and how results look in a notebook."""
