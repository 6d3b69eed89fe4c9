"""DOCX, XLSX, Markdown and PDF writers and editors: bytes and a spec in, bytes out."""
