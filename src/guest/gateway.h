/*
 * The guest's way out: answers DNS, accepts the captured TCP connections, and asks the host to
 * carry each. Frames for the host are appended to `out`.
 */
#pragma once

#include "base/error.h"
#include "link/frame.h"

#define GATEWAY_HOSTS_MARK "# through Coppice's broker"

struct gateway;

struct gateway *gateway_new(bool everything, struct error *error); /* lasts for ever */
/* `passes` says that descriptors from the host arrive. */
void gateway_configure(struct gateway *gateway, const struct frame *egress, bool passes);
int gateway_fd(const struct gateway *gateway); /* readable when there is work */
/* With a NULL `out` there is no link, and new connections are reset. */
void gateway_work(struct gateway *gateway, struct buf *out);

/* The socket that waits for the host's answer on that stream, which the caller now owns; or -1. */
int gateway_claim(struct gateway *gateway, uint32_t stream);
void gateway_join(struct gateway *gateway, int client, int host); /* takes both */
void gateway_reset(int client);                                   /* and closes it; -1 is allowed */
void gateway_unlinked(struct gateway *gateway);
