"""Arguments and replies that several tools have in common."""
