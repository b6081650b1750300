/* The Debian base system, made by mmdebstrap from the host's own apt settings. */
#pragma once

#include "base/job.h"
#include "base/strv.h"
#include "template/debian_release.h"

/* Whether this user can make the newest release: mmdebstrap, its ids, and Debian's keys. */
bool debian_check(struct error *error);
bool debian_check_keyring(const char *path, const struct debian_release *release,
                          struct error *error);
/* `grants` is the text of the file that `kind` names: "subuid" or "subgid". */
bool debian_check_ids(const char *kind, const char *grants, const char *user, struct error *error);
/* Writes a root filesystem to the tar file `archive`, as part of the current step. */
void debian_bootstrap(struct job *job, const struct debian_release *release, const char *archive);

/*
 * From `apt-get indextargets` lines of "URI SUITE COMPONENT CODENAME ORIGIN", adds the sources.list
 * lines for the release `wanted` on the host's mirrors of Debian; none if the main archive is not
 * among them. `own` is the host's release, or NULL. Passwords in URIs are left out.
 */
void debian_pick_sources(const char *targets, const char *own, const char *wanted,
                         struct strv *sources);
/*
 * From `apt-config dump`, adds the settings that a branch should share to `options`, and the
 * proxies, which may hold passwords or be on the loopback, to the host-only `env`.
 */
void debian_pick_settings(const char *dump, struct strv *options, struct strv *env);
