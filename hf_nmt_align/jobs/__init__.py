"""What users do with links: write, score, filter, count, draw and project them."""
