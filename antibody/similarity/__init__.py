"""Which texts are alike, without a model: tokens, TF-IDF vectors, and what to read next."""
