"""A caller's Markdown and objects, made ready for any format's writer."""
