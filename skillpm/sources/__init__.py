"""Where bytes come from: folders, archives, HTTPS and git, and the cache in front of them."""
