/* Requests about templates. */
#pragma once

#include "base/codec.h"

/* "template.list", ".show", ".remove", ".save", ".preview" and ".build" each take what applies. */
struct template_request {
    const char *template;
    const char *folder; /* where the user is, for a project's definitions */
    const char *host;
    bool vm, force;
    const char *branch;    /* to save */
    struct strv templates; /* more to build */
    bool all, missing, out_of_sync, if_missing, with_parents, with_descendants;
};
CODEC(template_request, FIELD(template), BYTES(folder), FIELD(host), FIELD(vm), FIELD(force),
      FIELD(branch), FIELD(templates), FIELD(all), FIELD(missing), FIELD(out_of_sync),
      FIELD(if_missing), FIELD(with_parents), FIELD(with_descendants));
