"""Wire formats. Each only says where text, tools, tool calls and opaque data sit."""
