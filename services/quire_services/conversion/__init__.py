"""`quire convert`: which file goes where, one document's conversion, and resuming."""
