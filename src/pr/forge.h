/*
 * GitHub and GitLab, through their REST APIs and the user's own gh or glab, which hold the login. A
 * forge is a table of pure functions: each makes a call, or reads the answer to one.
 */
#pragma once

#include "base/job.h"
#include "pr/messages.h"

struct forge_call {
    const char *method; /* NULL to read */
    char *path;
    struct strv fields; /* options of `api` */
    bool paged;
};
CODEC(forge_call, FIELD(path), FIELD(fields));

/* One more question about a pull request. `whole` is the answer to show(). */
struct forge_detail {
    struct forge_call (*call)(const struct pull_request *request, const json_t *whole);
    void (*read)(struct pull_request *request, const json_t *answer);
};

/* One kind of comment. read() returns false for an item that is none. */
struct forge_comments {
    const char *path; /* after the project's, with # for the number */
    bool (*read)(const json_t *item, struct pr_comment *comment);
};

struct forge {
    const char *program;
    char *(*project_path)(const char *project);
    const char *requests; /* the path of its pull requests, after that */
    const char *number_key, *body_key, *update_method;
    struct forge_call (*find)(const struct pr_target *target); /* lists the open ones */
    /* `project` is the answer to reading the project's path. */
    struct forge_call (*create)(const struct pr_request *args, const json_t *project);
    void (*read)(struct pull_request *request, const json_t *whole);
    /* The git branch that it is from, if that is in the project that the user pushes to. */
    const char *(*source)(const struct pr_target *target, const json_t *whole);
    const char *(*base)(const json_t *whole);
    struct forge_detail details[4];
    struct forge_comments comments[4];
};

extern const struct forge github_forge, gitlab_forge;

const struct forge *forge_of(const struct pr_target *target);
char *forge_request_path(const struct pr_target *target, int number); /* 0 for the list */
/* Takes `call`. *answer is replaced during the step; the pages of a list are joined. */
void forge_ask(struct job *job, const struct pr_target *target, const struct strv *env,
               struct forge_call call, json_t **answer);

/* For the forges. */
void forge_add_text(struct forge_call *call, const char *key, const char *text);
const json_t *forge_at(const json_t *json, const char *path);       /* such as "head.repo.id" */
const char *forge_text(const json_t *json, const char *path);       /* "" if there is none */
void forge_keep(char **text, const json_t *json, const char *path); /* made safe */
/* Adds the outcome of a check of that name. */
void forge_add_check(struct pull_request *request, enum pr_checks outcome, const char *name);
