/* The broker's only way of making a connection: it asks the keeper for one. */
#pragma once

#include "broker/keeper/connector.h"

struct broker;
struct broker_branch;
struct dial;

/* With `plain_http`, a proxy is sent the requests themselves, and not asked for a tunnel. */
struct dial *dial_start(struct broker_branch *branch, const char *host, int port, bool plain_http,
                        dial_done_fn *done, void *user);
void dial_cancel(struct dial *dial);                            /* NULL is allowed */
void dial_finish(struct broker *broker, const json_t *message); /* for KEEPER_DIALLED */
