/* Editors on the host that work in a branch over SSH, and the warning before the first. */
#pragma once

#include "base/paths.h"
#include "base/strv.h"

#include <jansson.h>
#include <uv.h>

#define EDITOR_WARNING                                                                      \
    "A remote editor trusts the machine that it connects to. Through it, a program in the " \
    "branch can run code on this host, as you, and use the editor's sign-ins. Open only a " \
    "branch whose contents you would run here; a diff is always safe to read."

struct editor {
    const char *name, *title;
    const char *const *programs; /* that it may be installed as */
    const char *scheme;          /* of its links, for xdg-open */
};

extern const struct editor editors[]; /* ends with {0} */

const struct editor *editor_find(const char *name); /* NULL if there is none */
bool editor_is_installed(const struct editor *editor, struct error *error);

struct editor_target {
    const char *branch, *folder;
    const char *ide_path; /* of a JetBrains IDE in the branch; or NULL */
};

char *editor_link(const struct editor *editor, const struct editor_target *target);
bool editor_launch(const struct editor *editor, const struct editor_target *target, uv_loop_t *loop,
                   struct error *error);

bool editor_warning_accepted(const struct paths *paths);
bool editor_accept_warning(const struct paths *paths, struct error *error);
