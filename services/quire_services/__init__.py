"""What the tools and commands do. A service takes and returns model types, and knows no MCP."""
