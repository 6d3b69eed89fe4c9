"""Creating and changing users' files."""
