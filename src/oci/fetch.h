/* Getting an OCI image onto the host, with the user's own logins. */
#pragma once

#include "base/job.h"

/*
 * As part of the current step, writes what `podman load` and `docker load` read, tagged `name`; or,
 * if that has a digest, as oci_name_of_copy() says. The caller removes the archive, also after a
 * failure. The texts need only last for the call.
 */
void oci_fetch(struct job *job, const char *name, const char *archive);
