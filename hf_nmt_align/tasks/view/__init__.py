"""`nmt-align view`: a page on which to read, compare and correct links."""
