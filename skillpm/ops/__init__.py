"""The commands, one module or package each. None imports another, each returns data, and none prints."""
