/* Operations that hand work to agents. */
#include "server/mcp/tools.h"
#include "server/task/task.h"

const struct operation task_operations[] = {
    {"task.create", task_op_create},
    {"task.list", task_op_list},
    {"task.wait", task_op_wait},
    {"task.test", task_op_test},
    {"mcp.call", mcp_op_call},
    {"mcp.join", mcp_op_join},
    {0},
};
