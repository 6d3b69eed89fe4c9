"""The differences between two Word documents, written into the first as tracked changes."""
