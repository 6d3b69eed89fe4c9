"""Word, Excel, Markdown and text files to canonical elements."""
