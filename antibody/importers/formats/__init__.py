"""One module for each log format. importers/table.py lists them."""
