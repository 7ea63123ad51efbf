"""Output for people to look at: tables, and HTML pages that are one file each and work offline."""
