/*
 * Carries a command between a client and a branch. After the answer to "exec", the client's
 * connection holds link frames with stream 0. Its input has a window, as on the link, so that a
 * signal is never stuck behind it.
 */
#pragma once

#include "server/client.h"

void relay_request(struct request *request); /* the "exec" operation */
void relay_begin(struct client *client);     /* once its request is answered, if it has a relay */
size_t relay_receive(struct relay *relay, const char *bytes, size_t length);
void relay_drained(struct relay *relay);
/* Adds a line to the stderr of a command in that branch. `relay` may be NULL. */
void relay_remark(struct relay *relay, const char *branch_id, const char *text);
void relay_free(struct relay *relay); /* hangs up on the command; NULL is allowed */
