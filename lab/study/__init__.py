"""Studies: methods against cells of scenarios and datasets, over repeats.

`file` reads a study, `design` turns it into cells and jobs, `workers` runs them, `store` keeps
what they found, and `results` and `statistics` sum it up. `running.study` does all of that.
"""
