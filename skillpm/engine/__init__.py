"""The one flow that every write and preview takes. `flow.py` runs it, and each stage has a file:

    Request -expand-> Requirements -resolve-> Resolved | Held -survey-> Copies -load-> Content
            -check-> Verdicts -plan-> Plan -commit-> Report

Each stage returns a frozen value, and none edits an earlier one's.
"""
