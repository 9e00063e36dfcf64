"""The package manager for Agent Skills.

Imports run one way: cli | api -> ops -> resolvers -> scope -> skill -> source, fs, errors.
docs/architecture.md has the map.
"""

__version__ = "0.1.0"
