"""Git repositories as a source, and everything else that runs git."""
