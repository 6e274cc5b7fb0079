"""`python -m wsnlab`, for where the command is not on the path."""

from wsnlab.commands import main

main()
