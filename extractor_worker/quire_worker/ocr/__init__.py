"""The OCR engines: pixels in, phrases out."""
