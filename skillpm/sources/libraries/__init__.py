"""Skills that ship inside the libraries that a project has installed. Their files are read, and never run."""
