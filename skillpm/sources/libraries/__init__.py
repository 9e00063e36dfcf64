"""Skills that ship inside the libraries that a project has installed. Their files are read, and never run.

Start with `resolver`, which `python` and `npm` each tell how to find a library.
"""
