"""`index`: the commands for catalogues and indexes.

`build.py` and `yank.py` write a catalogue, `maintain.py` keeps an index's files true, and `subscribe.py` chooses the
indexes to search. Their formats and pages are in `skillpm.index`.
"""
