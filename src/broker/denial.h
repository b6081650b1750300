/* Denials as events. The broker sends each to the server, which bounds a branch's rate of them. */
#pragma once

#include "server/feature.h"

void denial_emit(struct branch *branch, const json_t *message);
extern const struct feature denial_feature;
