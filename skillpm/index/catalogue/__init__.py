"""The HTML pages of a catalogue.

Start with `folder`, which writes them. `layout` has what they share, and `assets/` their styles and scripts.
"""
