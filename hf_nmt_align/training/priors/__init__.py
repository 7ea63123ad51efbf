"""Silver links: automatic links that guide training."""
