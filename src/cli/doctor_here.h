/* The checks that run in doctor's own process: those about the user's shell, and one that forks. */
#pragma once

#include "base/paths.h"

#include <jansson.h>

void doctor_check_here(const struct paths *paths, json_t *findings);
