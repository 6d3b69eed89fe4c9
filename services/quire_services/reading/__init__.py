"""What `read-doc`, `view-page` and `verify-quotes` are made of."""
