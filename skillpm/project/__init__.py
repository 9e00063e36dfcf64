"""A scope's own files: the manifest, the lock and the receipts.

Start with `scope`, which says where they are, and `layers`, which reads them all at one moment.
`manifest`, `lockfile` and `receipts` each have one format, and `drift` compares a lock with its manifest.
A command makes a `request`, which the resolver answers with a `resolution`.
"""
