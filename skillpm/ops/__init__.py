"""One module for each command, and the pipeline that they all go through.

Start at `pipeline.py`. A command makes a `Request` from what `select/` finds, the pipeline takes that through the
stages, and `report/` describes the plan. `run.py` and `session.py` hold what every command is given.
"""
