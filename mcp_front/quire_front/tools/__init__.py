"""One module for each tool, each with a `TOOL`: check arguments, call a service, reply."""
