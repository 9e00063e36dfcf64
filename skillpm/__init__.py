"""The package manager for Agent Skills. docs/architecture.md has the map."""

__version__ = "0.3.0"
