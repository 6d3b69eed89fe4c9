"""The text of a search's answer, which `search-docs` and `quire search` share."""
