"""The ways in which a document enters or leaves the machine, each at a caller's request."""
