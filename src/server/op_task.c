/* Operations that hand work to agents. */
#include "server/operations.h"

const struct operation task_operations[] = {
    {0},
};
