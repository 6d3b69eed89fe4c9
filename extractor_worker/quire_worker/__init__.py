"""Everything that parses a document. It runs only inside a sandboxed worker process."""
