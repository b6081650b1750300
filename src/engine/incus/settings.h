/*
 * A host's record, DATA/hosts/NAME/host.json:
 *
 *   address, project, pool, network   as given; the last two are chosen afresh if absent
 *   owner               random; marks what is ours on the server
 *   fingerprint         of the server's certificate
 *   certificate, key    paths of the user's own; by default both are client.pem, beside this
 *   agent               the SSH agent's socket when it was added
 *   made_project, trusted_as   what we set up on the server, and take away with the host
 */
#pragma once

#include "base/paths.h"

#include <jansson.h>

/* The caller frees these. */
char *settings_folder(const struct paths *paths, const char *name);
char *settings_identity(const struct paths *paths, const char *name); /* client.pem */

bool settings_exist(const struct paths *paths, const char *name);
json_t *settings_read(const struct paths *paths, const char *name, struct error *error);
bool settings_write(const struct paths *paths, const char *name, json_t *settings,
                    struct error *error);
