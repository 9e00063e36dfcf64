"""Finding skills: indexes, search, and the catalogue site."""
