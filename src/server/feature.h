/*
 * What a feature tells the server about itself, all in one constant. The server knows no feature:
 * src/programs/server.c hands it the list. Features open in that order, and close in reverse.
 */
#pragma once

#include "branch/setting.h"
#include "server/request.h"

struct recipe;

/* A top-level key of config.yaml. With `check`, doctor reports a bad value. */
struct config_key {
    const char *name;
    bool (*check)(const struct paths *paths, struct error *error);
};

/* Every member is optional. The first three are tables that end with a zero entry. */
struct feature {
    const struct request_type *requests;
    const struct config_key *config_keys;
    const struct setting *const *settings; /* those that it stores with branches */
    /* Adds doctor's findings, as part of the current step. */
    void (*check)(struct job *job, struct core *core, json_t *findings);

    size_t state_size;                  /* of what feature_state() returns, which starts as zero */
    void (*recover)(struct core *core); /* after a crash, before any feature opens */
    bool (*open)(struct core *core, struct error *error);
    void (*tick)(struct core *core);     /* once a second */
    void (*stopping)(struct core *core); /* the server waits for the jobs that this starts */
    void (*close)(struct core *core);

    /* Takes its options for a new branch. A copy has no recipe, and has inherited its settings. */
    bool (*branch_configure)(struct branch *branch, const struct create_request *args,
                             const struct recipe *recipe, struct error *error);
    void (*branch_restoring)(struct branch *branch, const char *name); /* out of the trash */
    /* These are as in core_events. */
    void (*branch_changed)(struct branch *branch);
    void (*branch_removed)(struct branch *branch);
    void (*branch_linked)(struct branch *branch);
    void (*branch_called)(struct branch *branch, const struct link_call *call);
    void (*littered)(struct core *core, struct engine *engine);

    /* Each adds fields: to a branch's listing; to the state that dashboards are sent; and to that
     * for one that works in `folder`, which is kept until events_forget_projects(). */
    void (*describe_branch)(const struct branch *branch, json_t *listing);
    void (*describe)(struct core *core, json_t *state);
    void (*describe_project)(struct core *core, const char *folder, json_t *state);
};

#define REQUESTS(...)                         \
    .requests = (const struct request_type[]) \
    {                                         \
        __VA_ARGS__, {0}                      \
    }
#define CONFIG_KEYS(...)                       \
    .config_keys = (const struct config_key[]) \
    {                                          \
        __VA_ARGS__, {0}                       \
    }
#define SETTINGS(...)                           \
    .settings = (const struct setting *const[]) \
    {                                           \
        __VA_ARGS__, NULL                       \
    }

void *feature_state(const struct core *core, const struct feature *feature);
bool features_configure_branch(struct branch *branch, const struct create_request *args,
                               const struct recipe *recipe, struct error *error);
void features_restoring_branch(struct branch *branch, const char *name);
