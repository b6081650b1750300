/* For scripts: giving an agent a turn, and waiting for one to end. */
#pragma once

#include "server/request.h"

/* Both take a prompt_request, and give a prompt_result. */
void turn_handle_prompt(struct request *request);
void turn_handle_wait(struct request *request);
