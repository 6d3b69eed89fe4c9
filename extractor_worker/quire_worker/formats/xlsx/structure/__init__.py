"""Changing where cells and sheets are, and all that refers to them."""
