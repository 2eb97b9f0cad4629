"""One module for each checker type. `table.py` lists them, and `base.py` is their contract."""
