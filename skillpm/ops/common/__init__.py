"""What several commands share. Each module stands alone.

`workspace.py` runs a command for each member of a project. `comparison.py` and `review.py` compare two versions of a
package, and `opening.py` and `temporary_install.py` read one without installing it.
"""
