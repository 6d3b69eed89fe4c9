"""Lines of text to blocks with roles, in reading order. No module here touches a PDF."""
