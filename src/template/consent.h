/* The approvals that the user has given, each under its digest: DATA/approvals/DIGEST.json. */
#pragma once

#include "base/paths.h"
#include "template/approval.h"

/* True if the recipe needs no approval or has it. Otherwise the error names its first request. */
bool consent_check(const struct paths *paths, const struct recipe *recipe, struct error *error);
/* Adds a line, safe to print, for each request that is not approved yet. */
void consent_pending(const struct paths *paths, const struct recipe *recipe, struct strv *lines);
/* Approves the recipe as it was loaded, and with it its ancestors. */
bool consent_give(const struct paths *paths, const struct catalog *catalog,
                  const struct recipe *recipe, struct error *error);
