"""Check a translation against its source, with no reference. Each module finds one sort of fault."""
