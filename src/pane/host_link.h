/*
 * The link for panes on the host. A copy of the guest helper, running as the user, owns their PTYs,
 * so that they too outlive the server. It ends once it has no link and no session.
 */
#pragma once

#include "branch/branch.h"

struct host_link;

/* `linked` runs when a link that was lost is back. */
struct host_link *host_link_new(struct core *core, void (*linked)(void *user), void *user);
struct link *host_link_get(struct host_link *host); /* NULL while there is none */
void host_link_free(struct host_link *host);        /* NULL is allowed */
