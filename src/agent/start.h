/*
 * The one way to start an agent for a person: in a pane of a branch, which is made first if there
 * is none, with its first-run questions answered. Each of these handles a start_request.
 */
#pragma once

#include "server/request.h"

/*
 * Changes nothing. Answers with the agent's "label" and, if its service has no account yet, that
 * "service". Clients ask for the credential, which never comes here.
 */
void agent_handle_task_plan(struct request *request);
void agent_handle_plan(struct request *request);
void agent_handle_service(struct request *request); /* the same, with an account or without */
void agent_handle_start(struct request *request);   /* answers with the "pane" */
