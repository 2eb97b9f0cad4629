"""The pages that antibody serves on this machine, and the HTTP routes behind them."""
