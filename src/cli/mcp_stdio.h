/* One session of MCP on stdin and stdout. It logs each call, and passes it on to the server. */
#pragma once

#include "cli/cli.h"

int mcp_stdio_serve(struct cli *cli); /* until its input ends; returns the exit status */
