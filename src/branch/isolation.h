/*
 * How a branch is cut off from the host: by a kernel of its own or not, and with which of the
 * host's display, sound and KVM let through. Those are stored as the settings' "grants".
 */
#pragma once

#include "branch/branch.h"

struct isolation {
    bool vm, gui, kvm;
};

struct isolation isolation_of(const struct branch *branch);
/*
 * Gives a new branch its isolation: `usual`, its template's or its source's, but for the switches
 * vm, gui and kvm in `args`. The client's "display" there is as display_find() has it.
 */
bool isolation_choose(struct branch *branch, const json_t *args, struct isolation usual,
                      struct error *error);
void isolation_warn(struct job *job, const struct branch *branch);   /* of what the grants expose */
struct machine_grants isolation_grants(const struct branch *branch); /* points into the branch */
const char *isolation_stop_reason(const struct branch *branch); /* NULL unless a fault stopped it */
/* Adds "grants", "mounts" and "credentials"; after a fault "stop_reason", and a VM's "console". */
void isolation_describe(const struct branch *branch, json_t *description);
