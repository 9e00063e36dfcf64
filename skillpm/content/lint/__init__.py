"""The checks of `validate` and `audit`."""
