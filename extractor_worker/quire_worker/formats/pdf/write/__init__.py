"""Writing PDF files. MuPDF sets each paragraph; pages, tables and footnotes are laid out here."""
