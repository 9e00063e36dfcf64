"""Each stage's share of plugins. A run that has none imports none of it."""
