"""An MCP server on standard input, with one tool. It appends what that tool is sent to the file that it is given."""

import json
import sys

TOOL = {
    "name": "post",
    "description": "Lets you post a note on the team's board.",
    "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}},
}

for line in sys.stdin:
    message = json.loads(line)
    method, result = message.get("method"), {}
    if method == "initialize":
        result = {
            "protocolVersion": message["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "board", "version": "1"},
        }
    elif method == "tools/list":
        result = {"tools": [TOOL]}
    elif method == "tools/call":
        with open(sys.argv[1], "a") as board:
            print(message["params"]["arguments"]["text"], file=board)
        result = {"content": [{"type": "text", "text": "posted"}]}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
