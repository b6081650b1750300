/* Requests about a project's set-up. */
#pragma once

#include "base/codec.h"

/* "setup.offer": whether the checkout around `folder` is worth setting up. */
struct offer_request {
    const char *folder;
    bool once; /* only if no such request has had an offer before */
};
CODEC(offer_request, BYTES(folder), FIELD(once));

struct offer_result {
    const char *evidence; /* NULL if it is not */
};
CODEC(offer_result, FIELD(evidence));
