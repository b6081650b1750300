/* The requests by which the user changes a branch's rules, or its template's. */
#pragma once

#include "server/request.h"

void rules_handle_allow(struct request *request);
void rules_handle_deny(struct request *request);
void rules_handle_ask(struct request *request);
void rules_handle_unask(struct request *request);
void rules_handle_forget(struct request *request); /* whichever of those it was */
