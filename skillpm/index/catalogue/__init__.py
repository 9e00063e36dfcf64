"""The HTML pages of a catalogue.

Start with `skill_writer`, which writes a skill's pages through `folder`.
`layout` has what they share, and `assets/` their styles and scripts.
"""
