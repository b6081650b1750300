/* Virtual machines on the embedded engine, as the server sees them. */
#pragma once

#include "engine/local/local.h"

bool vm_admit(const struct local *local, const struct machine_config *config, struct error *error);
/*
 * Adds "vm" to a monitor's request, and makes its limits those of QEMU and the guest together.
 * Downloads the kernel if need be, as part of the current step.
 */
bool vm_prepare(const struct local *local, struct job *job, const struct machine_config *config,
                json_t *request);
void vm_check(struct local *local, struct job *job, json_t *findings); /* for doctor */
void vm_console(struct engine *engine, const char *id, struct buf *out);
