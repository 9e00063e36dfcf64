"""`index`: building a catalogue, keeping an index true, and choosing the indexes to search."""
