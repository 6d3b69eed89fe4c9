"""The MCP server and the command line: thin shells over the services."""
