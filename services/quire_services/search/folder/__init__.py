"""Search of a file or a folder: a listing of the files, an index that grows, and cited hits."""
