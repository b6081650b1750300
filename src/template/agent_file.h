/* An agent's files, with their keys checked. agent/definition.h and personal/settings.h each read a
 * part. */
#pragma once

#include "base/layers.h"

bool agent_file_load(struct layers *layers, const char *config_dir, const char *name,
                     struct error *error);
