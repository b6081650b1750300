/* Getting an OCI image onto the host, with the user's own logins. */
#pragma once

#include "base/job.h"
#include "oci/source.h"

/*
 * As part of the current step, writes what `podman load` and `docker load` read, tagged `name`; or,
 * if that has a digest, as oci_name_of_copy() says. The caller removes the archive, also after a
 * failure. The texts need only last for the call.
 */
void oci_fetch(struct job *job, const char *name, const char *archive);

/*
 * The same from anywhere, into a new folder: manifest.json, and each blob under its digest. `file`
 * is where the source's archive really is, or NULL if it is none.
 */
void oci_fetch_folder(struct job *job, struct oci_source source, const char *file,
                      const char *folder);
/* Adds the paths of such a folder's configuration, and then of its layers. */
bool oci_fetch_list(const char *folder, struct strv *files, struct error *error);
