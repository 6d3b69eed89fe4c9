"""What the readers of workbooks share."""
