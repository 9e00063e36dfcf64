"""The pages of a catalogue. `folder` writes them, and `assets/` has their styles and scripts."""
