"""`nmt-align translate`: what it reads, and how the translations are written back."""
