"""The server behind `antibody review`. Its page is in static/review/."""
