"""Studies: methods against cells of scenarios and datasets, or networks against each other.

`file` reads a study, `design` turns it into cells and jobs, `workers` runs them, `store` keeps
their outcomes, `results` and `statistics` sum those up, and `conclusion` writes the tables and the
report. `running.study` does all of that.
"""
