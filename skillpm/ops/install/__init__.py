"""`install`: skills by name, whole sets, a bundle, or just the list of what a source has."""
