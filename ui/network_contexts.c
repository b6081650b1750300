/* The key contexts for the network. */
#include "ui/view.h"

const struct context *const network_contexts[] = {NULL};
