"""Documents of Word 97-2003 ([MS-DOC]). Each is rewritten as a DOCX in memory, and read as one."""
