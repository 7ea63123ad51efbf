"""HTML for people to look at. Every page is one file that works offline."""
