"""`install`. Skills, plugins and sets each find their entries, and `add.py` puts any of them into the manifest."""
