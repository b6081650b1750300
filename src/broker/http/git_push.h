/* What the start of a `git push` over HTTP asks for, and saying no in git's protocol. Pure. */
#pragma once

#include "base/strv.h"
#include "broker/http/http.h"

#define GIT_PUSH_ENDING "/git-receive-pack"

struct git_push {
    bool is_push; /* by its head */
    struct strv refs;
    struct strv changes; /* one for each, such as "delete refs/heads/old"; safe to show */
    bool complete;       /* else the list is not yet whole, or in a form we do not read */
    bool takes_report;
};

#define AUTO_GIT_PUSH __attribute__((cleanup(git_push_free)))

/* By as much of the body as has come. */
struct git_push git_push_read(const struct http_message *request);
void git_push_free(struct git_push *push);
/* git shows no body of an error, so this is that of a 200. It needs `takes_report`. */
void git_push_add_rejection(const struct git_push *push, const char *text, struct buf *out);
