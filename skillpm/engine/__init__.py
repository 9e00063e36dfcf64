"""The one flow that every write and preview takes."""
