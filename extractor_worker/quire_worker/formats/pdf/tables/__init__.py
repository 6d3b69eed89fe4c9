"""Tables on a PDF page: our own geometry first, and costlier engines only where it is unsure."""
