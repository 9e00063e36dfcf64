"""Turning results into text for a terminal."""
