"""A scan or replay report in the formats that CI systems read. One module for each."""
