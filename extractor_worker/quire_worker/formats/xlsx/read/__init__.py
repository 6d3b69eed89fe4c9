"""XLSX to elements."""
