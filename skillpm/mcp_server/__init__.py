"""`skillpm mcp`: the protocol in server.py, which alone needs the extra, and what a model reads in answers.py."""
