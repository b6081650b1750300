/* Operations that hand work to agents. */
#include "server/feature.h"
#include "server/operations.h"

const struct operation task_operations[] = {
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
const struct feature mcp_feature = {open_nothing, close_nothing};
