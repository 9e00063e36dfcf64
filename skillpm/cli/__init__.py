"""The command line: declarations, prompts, rendering, and the one error boundary."""
