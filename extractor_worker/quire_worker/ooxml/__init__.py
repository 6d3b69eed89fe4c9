"""What the Office formats share: the package, its XML, and drawings."""
