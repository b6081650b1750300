/*
 * Hosts other than the local one, each an Incus server or cluster. A host is its folder,
 * DATA/hosts/NAME, in which templates built there are recorded too.
 */
#pragma once

#include "engine/engine.h"

void hosts_names(const struct paths *paths, struct strv *names);
/* The engine connects by itself, and keeps trying. No event comes from inside this call. */
struct engine *hosts_open(uv_loop_t *loop, const struct paths *paths, const char *name,
                          const struct engine_events *events, void *user, struct error *error);
bool hosts_reload(struct engine *engine, struct error *error); /* after it was added again */
/* Names the SSH agent of the user's current login, for the next attempt. */
void hosts_use_agent(struct engine *engine, const json_t *socket);
bool hosts_forget(const struct paths *paths, const char *name, struct error *error);

/*
 * As part of the current step: connects, earns the server's trust, and records the host. A host of
 * that name keeps whatever `request` does not give, and its instances. The fields are address,
 * token, fingerprint, certificate, key, agent, project, pool and network.
 */
void hosts_enrol(struct job *job, const struct paths *paths, const char *name,
                 const json_t *request);
/* Such requests, each with a "name", for this machine's Incus and the incus command's remotes. */
json_t *hosts_discover(struct error *problem); /* set if its configuration cannot be read */

int hosts_subprocess(int argc, char **argv); /* `coppice __incus ...` */
