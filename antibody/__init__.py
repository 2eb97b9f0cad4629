"""Flag a bad AI conversation once, and catch that mistake whenever it comes back."""
