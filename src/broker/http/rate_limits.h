/* What responses say of a subscription's allowance: Claude's, ChatGPT's and Copilot's. Pure. */
#pragma once

#include "broker/http/http.h"

#include <jansson.h>

/* Each returns a new array of rate_limit, without service and account. */
json_t *rate_limits_of_head(const struct http_message *response);
json_t *rate_limits_of_event(const struct buf *message); /* that came on a WebSocket */
