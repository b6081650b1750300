/*
 * What a server is and has. Facts are an object:
 *
 *   version, architecture, clustered; own_architecture, which is that of our instances
 *   members  a cluster's, each with its name and status
 *   no_vm    why it runs no virtual machines; absent if it does
 *   pools    by name, each with its driver and whether it is copy-on-write ("cow")
 *   pool     the one for new templates; absent if there is none
 *   nic      the device for open branches; absent if there is no network
 */
#pragma once

#include "engine/incus/api.h"

/* As part of the current step, replaces *facts. It fails for a server that Coppice cannot use. */
void facts_fetch(struct incus_channel *channel, struct job *job, json_t **facts);

/* The rest is pure, over the API's own objects. */
bool facts_check_server(const json_t *server, const char *architecture, struct error *error);
/* `wanted` is the user's choice, or NULL. `devices` are those of the default profiles. */
void facts_choose_pool(json_t *facts, const json_t *pools, const json_t *devices,
                       const char *wanted);
/* Sets `problem` if branches on that pool would be slow and large, or if there is no such pool. */
bool facts_check_pool(const json_t *facts, const char *host, const char *pool,
                      struct error *problem);
