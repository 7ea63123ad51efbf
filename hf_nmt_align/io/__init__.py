"""Text files, the formats of corpora and links, and output that can be resumed."""
