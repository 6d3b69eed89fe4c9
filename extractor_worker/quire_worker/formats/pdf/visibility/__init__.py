"""Text that is in the file but that a reader of the page cannot see."""
