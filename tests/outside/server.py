"""A server made with the official Python SDK: on stdio or, given a port, over HTTP."""

import sys

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("sums")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(first: int, second: int = 1) -> int:
    """Adds two numbers."""
    return first + second


@server.tool()
def forget(what: str) -> str:
    """Forgets something."""
    return f"forgot {what}"


if len(sys.argv) > 1:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
