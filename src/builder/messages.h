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
    bool log; /* asks for the lines of the log, as any request may */
};
CODEC(template_request, FIELD(template), BYTES(folder), FIELD(host), FIELD(vm), FIELD(force),
      FIELD(branch), FIELD(templates), FIELD(all), FIELD(missing), FIELD(out_of_sync),
      FIELD(if_missing), FIELD(with_parents), FIELD(with_descendants), FIELD(log));

/* Of "template.preview" and "template.build". */
struct build_result {
    struct strv templates, built;
};
CODEC(build_result, FIELD(templates), FIELD(built));
