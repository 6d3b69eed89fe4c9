"""Reading documents through the cache, and finding passages in them."""
