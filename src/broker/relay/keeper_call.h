/* In the broker: a call to the keeper, which answers without waiting for anything slow. */
#pragma once

#include "broker/common/keeper_protocol.h"

/* Returns the answer, and sets *fd, if given, to its descriptor or -1. Exits if there is none. */
json_t *keeper_call(enum keeper_message type, const struct keeper_request *request, int *fd);
