"""From what the caller wrote, Markdown strings and objects, to `Content`."""
