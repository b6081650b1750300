/*
 * Flagging the changes that the host would later trust or run. The rules are data: risks.yaml here,
 * and the user's own in CONFIG/risks.yaml, which add to them.
 */
#pragma once

#include "base/error.h"
#include "review/patch.h"

#include <stdint.h>

struct risk_rules;

#define AUTO_RISK_RULES __attribute__((cleanup(risk_cleanup)))

struct risk_rules *risk_load(const char *config_dir, struct error *error);
void risk_cleanup(struct risk_rules **rules);

/* An empty list, for the paths of the next patch's submodules whose own work is shown too. */
struct strv *risk_shown_submodules(struct risk_rules *rules);
/* The reasons, safe to show, or NULL if the file is not flagged. The caller frees them. */
char *risk_judge(const struct risk_rules *rules, const struct patch *patch,
                 const struct patch_file *file);

/* Whether a symlink at this relative path could lead out of its tree, or into a .git folder. */
bool risk_link_escapes(const char *path, const char *target);
bool risk_is_invisible(int32_t code);
