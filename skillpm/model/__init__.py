"""The types that the stages share, and the syntax of a source.

Start with `requirement` (what a manifest asks for) and `package` (what a lock holds, and what that puts on disk).
`source` and `syntax` say where a package comes from. A command gets a `report`.
`kinds` and `source_kinds` are the tables of the kinds of package and of source.
"""
