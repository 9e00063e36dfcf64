"""The package manager for Agent Skills.

Imports run one way: cli | api -> ops -> engine -> registry -> agents -> resolvers -> scope -> skill.
docs/architecture.md has the map.
"""

__version__ = "0.2.0"
