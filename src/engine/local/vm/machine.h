/*
 * A machine under QEMU, for its monitor. Its files are those that a container would have, served by
 * virtiofsd, so the store, clones and checkpoints know no difference. `request` is the monitor's,
 * and has what vm_prepare() adds.
 */
#pragma once

#include "engine/local/common/ending.h"
#include "engine/local/common/idmap.h"

#include <jansson.h>

#define MACHINE_CONSOLE_LOG "console.log" /* in the machine's folder */

/* Before the monitor gives up the user's groups. Sets *kvm, to -1 under emulation. */
bool machine_open_kvm(const json_t *request, int *kvm, struct error *error);
/* On the finished stage. Returns when the machine has stopped, or could not start. */
bool machine_run(const struct idmap *map, const json_t *request, int kvm, enum ending *ending,
                 struct error *error);
/* Instead of a monitor: whether the request's kernel starts at all. */
bool machine_probe(const struct idmap *map, const json_t *request, struct error *error);
