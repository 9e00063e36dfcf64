"""`audit`: risks, permissions and policy, for every skill and plugin that an agent can see or for a source."""
