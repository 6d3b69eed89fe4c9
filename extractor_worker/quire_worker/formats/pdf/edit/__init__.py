"""Changes to an existing PDF."""
