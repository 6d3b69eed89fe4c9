"""Which pages need OCR, and their lines from what the engines read."""
