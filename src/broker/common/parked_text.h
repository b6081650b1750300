/* A parked request in words, for the commands, the dashboard and notifications. Pure. */
#pragma once

#include "broker/common/messages.h"

/* Each result is safe to show, and the caller frees it. */
char *parked_headline(const struct parked_request *request); /* "git push to github.com/a/b" */
char *parked_size(const struct parked_request *request);
/* What the user needs to decide. Lines that start with a space quote the guest; "!" warns. */
struct strv parked_details(const struct parked_request *request);
