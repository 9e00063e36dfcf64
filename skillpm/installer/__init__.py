"""Makes the disk match a resolution. It never chooses a version.

`scan.py` looks at the copies and `actions.py` decides what each needs. `fetch.py` gets the files, `plan.py` settles
what is held, and `apply.py` hands the `writes.py` of the plan to the `journal.py`. `replay.py` takes a recorded change
again, after a kill or for `undo`.
"""
