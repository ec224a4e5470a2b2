"""Where to read next."""
