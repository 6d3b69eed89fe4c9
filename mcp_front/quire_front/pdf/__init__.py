"""What the seven `pdf_*` tools share: envelope, budgets, cursors, handles and resources."""
