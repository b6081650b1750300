/* Operations that hand work to agents. */
#include "server/mcp/tools.h"
#include "server/operations.h"

const struct operation task_operations[] = {
    {"mcp.call", mcp_op_call},
    {"mcp.join", mcp_op_join},
    {0},
};

static void *open_nothing(struct server *server)
{
    return server;
}

static void close_nothing(void *state UNUSED)
{
}

const struct feature task_feature = {open_nothing, close_nothing};
