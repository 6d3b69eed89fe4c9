"""What OpenDocument's texts, sheets and presentations share."""
