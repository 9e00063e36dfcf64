"""What a skill is: its files and hash, its frontmatter, and how it is found in a source."""
