"""What the tools that write documents share."""
