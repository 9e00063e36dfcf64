"""`import`: the skills that another installer put here, or the plugins that Claude Code has installed."""
