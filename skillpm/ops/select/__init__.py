"""From the words of a command line to the packages that they mean."""
