/* Turning a bare base system into one that branches can use. */
#pragma once

#include "branch/branch.h"

/* Adds agentuser and the host's extra CAs, and trims the boot. The machine's helper must answer. */
void base_prepare(struct job *job, struct branch *machine);
/* Before that, for one that was an OCI image: first as it came, and `last` with its essentials. */
void base_adopt_image(struct job *job, struct branch *machine, bool last);

/* An image takes its packages from its distribution's servers, whatever the host's mirrors are. */
void base_allow_distributions(json_t *rules);
/* The same for a build's machine that has yet to start, its template and all that is built on it.
 */
bool base_keep_distributions(struct branch *machine, struct error *error);
