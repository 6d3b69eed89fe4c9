"""Search by meaning. It is optional, so only `model` and `fusion` import without the extra."""
