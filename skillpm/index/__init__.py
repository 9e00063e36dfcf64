"""Finding and publishing skills: indexes, search, and the catalogue site.

Start with `indexes`, which loads the entries that `ranking` searches.
`publish` writes a static site, whose pages are in `catalogue/`.
"""
