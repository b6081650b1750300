/* Operations on egress and credentials. */
#include "server/operations.h"

const struct operation network_operations[] = {{0}};
