"""Helpers that know nothing of skills.

Start with `errors`, which has the one expected error, and `diagnostics`, which collects what a command reports.
`fs` has the atomic and portable file operations. `toml` and `yaml` read those formats with clear errors.
`idle` answers a sync that has nothing to do, from what `idle_recorder` saw an earlier one look at.
"""
