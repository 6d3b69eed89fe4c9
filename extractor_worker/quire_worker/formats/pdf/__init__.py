"""PDF pages to canonical elements."""
