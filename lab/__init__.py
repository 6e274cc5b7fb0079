"""A testbed for wireless sensor network security: simulate attacks, then detect them.

The functions behind the commands are in `wsnlab.api`. Nothing is imported here, so that
`wsnlab.sim` and `wsnlab.detect` each load alone, and `wsnlab --help` loads neither.
"""
