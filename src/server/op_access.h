/* Ways into a branch, and out of it, that the user opens: SSH and ports. */
#pragma once

#include "server/feature.h"
#include "server/operations.h"

extern const struct feature ssh_feature, port_feature;
extern const struct operation ssh_operations[], port_operations[];
