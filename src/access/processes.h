/* The processes of a branch, as it reports them. That is hostile text, and is only ever shown. */
#pragma once

#include "access/messages.h"
#include "server/request.h"

/* Of processes.sh's output. The caller frees the result. */
struct process_list processes_parse(const char *output);
void processes_handle_list(struct request *request);   /* takes a branch_request */
void processes_handle_signal(struct request *request); /* takes a signal_request */
