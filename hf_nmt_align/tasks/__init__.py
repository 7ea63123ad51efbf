"""What users do with links. `task.py` is the shape that they share, and `table.py` lists them."""
