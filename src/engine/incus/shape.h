/*
 * What an instance should be like, in the API's terms. A shape sets every key and device that we
 * ever set, to nothing if need be, so that a copy inherits none of its source's. It has no profile,
 * and so no device but its own.
 */
#pragma once

#include "engine/engine.h"

#define KEY_OWNER "user.coppice.owner"
#define KEY_SHAPE "user.coppice.shape" /* a hash of the rest, to tell if it is current */
#define KEY_BARE "user.coppice.bare"

/* An object with description, config, devices and profiles. `nic` may be NULL. */
json_t *shape_make(const struct machine_config *config, const char *owner, const char *pool,
                   const json_t *nic);
const char *shape_hash(const json_t *shape);
/* The body of a PUT that gives `instance`, as it was read, that shape, and keeps the rest. */
json_t *shape_apply(const json_t *shape, const json_t *instance);
