"""Each option, declared once. Python, the command line, HTTP, MCP and the client all take it from here."""
