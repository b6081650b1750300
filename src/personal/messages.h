/* Which of the user's files reach new branches, on the control socket. */
#pragma once

#include "base/codec.h"

enum personal_fate {
    FATE_COPIED,
    FATE_ADAPTED,  /* git's or an agent's settings, without their secrets */
    FATE_APPROVED, /* copied although it may hold a secret */
    FATE_WITHHELD,
    FATE_DECLINED, /* withheld, and the user is not asked about it again */
    FATE_MISSING,
};
static const char *const personal_fate_names[] = {"copied",   "adapted",  "approved",
                                                  "withheld", "declined", "missing"};

struct personal_file {
    char *source, *path; /* on the host; in the branch, from the home folder */
    enum personal_fate state;
    bool named; /* itself, and not as a part of a folder */
};
CODEC(personal_file, BYTES(source), BYTES(path), ENUM(state, personal_fate_names), FIELD(named));

/* "personal.files". It first stores the user's answers for these paths. */
struct personal_request {
    struct strv approve, decline;
};
CODEC(personal_request, FIELD(approve), FIELD(decline));

struct personal_listing {
    struct personal_file *files;
    size_t count;
};
CODEC(personal_listing, ARRAY(files, count, personal_file));
