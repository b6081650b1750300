/*
 * The host's display, sound, graphics card and KVM in a container, for its monitor.
 *
 * A guest id may not connect to the user's sockets, and their folder holds far more than these two.
 * So the guest gets sockets of our own, and a relay that runs as the user carries the bytes and
 * descriptors. It reads none of them, and it outlives a restart of the compositor.
 */
#pragma once

#include "base/buf.h"
#include "engine/engine.h"

enum { DESKTOP_SOCKETS = 2 };

struct desktop {
    int listeners[DESKTOP_SOCKETS];
    int gate; /* the relay waits for it to close */
};

bool desktop_admit(const struct machine_grants *grants, struct error *error);
json_t *desktop_pack(const struct machine_grants *grants); /* the request's "grants" */

/* Adds the paths of the devices that are granted and present. */
void desktop_list_devices(const json_t *grants, struct strv *devices);
/* Starts the relay, while the host's /run is still in sight. */
bool desktop_start(struct desktop *desktop, const json_t *grants, struct error *error);
/* Puts the sockets on the stage, and adds liblxc's settings for them and for the devices. */
bool desktop_attach(struct desktop *desktop, const struct strv *devices, struct buf *config,
                    struct error *error);
