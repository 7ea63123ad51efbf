"""`nmt-align filter`: keep the pairs that translate each other."""
