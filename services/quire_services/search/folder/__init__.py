"""Search of a file or a folder: a survey of the files, an index that grows, and cited hits."""
