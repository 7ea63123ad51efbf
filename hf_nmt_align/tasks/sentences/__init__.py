"""`nmt-align sentences`: pair the sentences of a document and its translation."""
