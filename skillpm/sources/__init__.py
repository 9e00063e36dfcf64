"""Where bytes come from: folders, archives, HTTPS, git and libraries, and the cache in front of them.

Start with `base`, which has the `Resolver` that each kind of source provides, and `kinds`, which loads them.
Other packages open a source through `fetcher`, and get a pin's bytes through `store`.
"""
