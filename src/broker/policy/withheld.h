/* Requests that get no credential, because their answer would be another. Pure. */
#pragma once

#include "broker/policy/policy.h"

bool withheld_covers(const struct route *route, const char *target);
