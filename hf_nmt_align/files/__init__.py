"""Read and write text safely, with support for encodings, compression, pipes, caching and atomic output."""
