"""Long runs over files, which can be resumed and shared among several processes."""
