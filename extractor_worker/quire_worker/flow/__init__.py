"""What the readers of formats without pages share."""
