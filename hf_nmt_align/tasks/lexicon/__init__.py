"""`nmt-align lexicon`: a dictionary or a glossary, counted from links."""
