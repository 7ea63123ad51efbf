"""Reading and writing text safely: encodings, compression, pipes, caches and atomic output."""
