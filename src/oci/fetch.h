/* Getting an OCI image onto the host, with the user's own logins. */
#pragma once

#include "base/job.h"

/* As part of the current step, writes what `podman load` and `docker load` read, tagged `name`. */
void oci_fetch(struct job *job, const char *name, const char *archive);
