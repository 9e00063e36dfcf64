"""Files, errors, diagnostics and limits."""
