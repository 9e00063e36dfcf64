"""`audit`: risks, permissions and policy, for every skill and plugin that an agent can see or for a source.

Start at `skills.py`. `plugins.py` audits a plugin as a whole, and `checks.py` has the checks that both apply.
"""
