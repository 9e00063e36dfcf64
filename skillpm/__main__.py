"""`python -m skillpm`."""

from skillpm.cli.main import main

main()
