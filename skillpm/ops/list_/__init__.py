"""`list`: every skill and plugin that each agent sees, managed or not."""
