"""`skillpm mcp`, and the skills that it serves. `served.py` decides which, and `server.py` has the tools."""
