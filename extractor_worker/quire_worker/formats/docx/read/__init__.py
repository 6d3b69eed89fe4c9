"""DOCX to elements."""
