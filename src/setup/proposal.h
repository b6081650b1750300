/* Which template `coppice setup` is to use for a checkout: one that is there, or a new one. */
#pragma once

#include "template/project_record.h"

struct proposal {
    char *name;
    char *path;        /* of its file; NULL for one that is not the project's */
    char *text;        /* what the rules make of the checkout now, if that is to be in the file */
    bool is_written;   /* the file has that text already */
    bool asks_host;    /* its dev container has keys that are off until the user turns them on */
    struct strv found; /* a line for each thing that was recognised */
    struct strv notes;
};

struct proposal_request {
    const struct paths *paths;
    const struct catalog *catalog;
    const struct project_record *project;
    const struct strv *files; /* that git tracks */
    const char *template;     /* that the user has named, or NULL */
    bool host;                /* turns those keys on */
};

#define AUTO_PROPOSAL __attribute__((cleanup(proposal_free)))

/* A file that the user or the repository has changed is used as it is. */
bool proposal_make(struct proposal *proposal, const struct proposal_request *request,
                   struct error *error);
bool proposal_write(const struct proposal *proposal, const char *checkout, struct error *error);
void proposal_free(struct proposal *proposal);
