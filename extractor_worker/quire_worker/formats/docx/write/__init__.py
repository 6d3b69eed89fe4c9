"""Writing and editing DOCX files, by patching their XML."""
