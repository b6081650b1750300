/* A tool's parameters, and the values that they may take. */
#pragma once

#include "template/definition.h"

/* The parameter `memory` is written ${param_memory}. */
#define PARAMETER_PREFIX "param_"

const struct parameter *parameter_find(const struct tool_def *tool, const char *name);

/* Brings *value into its one spelling, or reports at `at` why the parameter cannot take it. */
bool parameter_check(const struct parameter *parameter, char **value, const struct yaml_node *at,
                     struct diagnostics *found);
