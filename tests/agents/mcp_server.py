"""The least that an MCP server can be: one tool, over standard input and output."""

import json
import os
import sys

# Codex asks before it calls a tool that is not read-only.
TOOL = {
    "name": "depth",
    "description": "Sounds.",
    "inputSchema": {"type": "object"},
    "annotations": {"readOnlyHint": True},
}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "db", "version": "1"},
    },
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": os.environ.get("DEPTH", "nine fathoms")}]},
}

for request in map(json.loads, sys.stdin):
    if "id" in request:
        answer = {"error": {"code": -32601, "message": "no such method"}}
        if request["method"] in RESULTS:
            answer = {"result": RESULTS[request["method"]]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
