/* `personal.packages`, which is written as a template's `packages` are. */
#pragma once

#include "template/definition.h"

/* The node may be absent. Free the packages also after a failure. */
bool personal_packages_read(struct packages *packages, const struct yaml_node *node,
                            struct error *error);
void personal_packages_free(struct packages *packages);
