"""One folder for each row of the format table, with its `reader` and any `writer`."""
