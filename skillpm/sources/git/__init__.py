"""Git repositories as a source, and everything else that runs git.

Start with `resolver`. It reads a `repository`, which fetches through `remote` into a `bare` cache.
`checkout` and `committed` read the user's own checkout. Every git command is started by `process`.
"""
