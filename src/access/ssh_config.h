/* OpenSSH's settings for BRANCH.coppice: DATA/ssh/config, and the line that includes it. */
#pragma once

#include "base/paths.h"

#define SSH_SUFFIX ".coppice"
#define SSH_IDENTITY "id_ed25519"
#define SSH_KNOWN_HOSTS "known_hosts"

/* The caller frees every string that this module returns. */
char *ssh_config_path(const struct paths *paths, const char *name); /* in DATA/ssh */
/* Writes that file, unless it has the text already. */
bool ssh_config_put(const struct paths *paths, const char *name, const char *text,
                    struct error *error);

/* Writes our file, and returns its text. */
char *ssh_config_write(const struct paths *paths, struct error *error);
/* Only if it is there: the program may have moved. */
void ssh_config_refresh(const struct paths *paths);

char *ssh_config_include_line(const struct paths *paths);
char *ssh_config_user_file(void); /* ~/.ssh/config */
bool ssh_config_is_included(const struct paths *paths);
/* Writes our file, and puts the line at the top of the user's, or takes it out. */
bool ssh_config_include(const struct paths *paths, bool wanted, struct error *error);
