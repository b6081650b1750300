/* The key contexts for templates and tools. */
#include "ui/view.h"

const struct context *const template_contexts[] = {NULL};
