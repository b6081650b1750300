/*
 * How a branch is cut off from the host: by a kernel of its own or not, and with which of the
 * host's display, sound and KVM let through. Those are stored as the settings' "grants".
 */
#pragma once

#include "branch/branch.h"

struct isolation {
    bool vm, gui, kvm;
};

extern const struct setting grants_setting;

struct isolation isolation_of(const struct branch *branch);
/*
 * Gives a new branch its isolation: `usual`, which is its template's or its source's, except where
 * the request says otherwise.
 */
bool isolation_choose(struct branch *branch, const struct create_request *args,
                      struct isolation usual, struct error *error);
void isolation_warn(struct job *job, const struct branch *branch); /* of what the grants expose */
const struct machine_grants *isolation_grants(const struct branch *branch);
const char *isolation_stop_reason(const struct branch *branch); /* NULL unless a fault stopped it */
