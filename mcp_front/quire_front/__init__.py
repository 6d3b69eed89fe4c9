"""The MCP server and the command line: thin shells over the services."""

__version__ = "0.1.0"
