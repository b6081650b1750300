/* How a branch is asked for, named and listed on the control socket. */
#pragma once

#include "base/codec.h"

enum network_mode {
    NETWORK_ALLOWLIST,
    NETWORK_PROXY_ONLY,
    NETWORK_AIRGAP,
    NETWORK_OPEN,
    NETWORK_MODES
};
static const char *const network_mode_names[] = {"allowlist", "proxy-only", "airgap", "open"};

enum branch_status {
    STATUS_UNKNOWN, /* a status from a later release */
    STATUS_CREATING,
    STATUS_STARTING,
    STATUS_STOPPING,
    STATUS_DESTROYING,
    STATUS_RUNNING,
    STATUS_PAUSED,
    STATUS_STOPPED,
    STATUS_UNREACHABLE,
    STATUS_MISSING,
};
static const char *const branch_status_names[] = {"unknown",     "creating", "starting", "stopping",
                                                  "destroying",  "running",  "paused",   "stopped",
                                                  "unreachable", "missing"};

enum runtime { RUNTIME_CONTAINER, RUNTIME_VM };
static const char *const runtime_names[] = {"container", "virtual-machine"};

/* "branch.create". Values are as the user typed them, so that every client gets the same checks. */
struct create_request {
    const char *name;
    const char *from;   /* a template, or to copy, BRANCH or BRANCH@LABEL */
    const char *folder; /* where the user is, or the checkout that they named */
    bool needs_repo, no_repo, no_start, no_setup;
    const char *host, *target, *inbox;
    const char *cpu, *memory, *pids, *disk;
    const char *network;
    struct strv allow, accounts;
    bool vm;
    struct maybe_bool gui, kvm;
    json_t *display;        /* the client's, as display_find() has it */
    json_t *environment;    /* the client's variables */
    bool dirty;             /* with the checkout's uncommitted work */
    const char *ref;        /* to start from, in place of its HEAD */
    int pr;                 /* the pull request that `ref` is */
    bool update;            /* a copy is brought up to the checkout */
    const char *include;    /* approves the files of .worktreeinclude that have this digest */
    const char *typed_name; /* if `name` was made from it */
    json_t *user_env;       /* the client's, as user_env_find() has it */
    const char *budget;     /* of tokens */
    const char *budget_id;  /* branches that are made with the same one share it */
};
CODEC(create_request, FIELD(name), FIELD(from), BYTES(folder), FIELD(needs_repo), FIELD(no_repo),
      FIELD(no_start), FIELD(no_setup), FIELD(host), FIELD(target), BYTES(inbox), FIELD(cpu),
      FIELD(memory), FIELD(pids), FIELD(disk), FIELD(network), FIELD(allow), FIELD(accounts),
      FIELD(vm), FIELD(gui), FIELD(kvm), FIELD(display), FIELD(environment), FIELD(dirty),
      FIELD(ref), FIELD(pr), FIELD(update), FIELD(include), FIELD(typed_name), FIELD(user_env),
      FIELD(budget), FIELD(budget_id));

/* Any request that only names a branch. The others about a branch have these members too. */
struct branch_request {
    const char *branch;
    bool force;
};
CODEC(branch_request, FIELD(branch), FIELD(force));

struct listed_limits {
    double cpu;
    int64_t memory, processes, disk;
};
CODEC(listed_limits, OR_NULL(cpu), OR_NULL(memory), OR_NULL(processes), OR_NULL(disk));

struct listed_repo {
    const char *path, *checkout, *base;
};
CODEC(listed_repo, BYTES(path), BYTES(checkout), FIELD(base));

struct listed_mount {
    const char *source, *path, *mode;
};
CODEC(listed_mount, BYTES(source), BYTES(path), FIELD(mode));

/* The start of a branch's listing. Features add to it; client/listing.h has the whole. */
struct branch_summary {
    const char *id, *name, *parent, *host, *created, *ipv4;
    enum runtime runtime;
    enum branch_status status;
    enum network_mode network;
    bool ready;
    struct maybe_int cpu, memory, disk, processes;
    struct listed_limits limits;
    struct listed_repo *repos;
    struct listed_mount *mounts;
    size_t repo_count, mount_count;
    struct strv grants;
    const char *paused_because;
    const char *stop_reason, *console; /* after a fault */
};
CODEC(branch_summary, FIELD(name), ENUM(status, branch_status_names), FIELD(ipv4), FIELD(parent),
      ENUM(runtime, runtime_names), FIELD(created), FIELD(host), ENUM(network, network_mode_names),
      FIELD(id), FIELD(ready), FIELD(cpu), FIELD(memory), FIELD(disk), FIELD(processes),
      STRUCT(limits, listed_limits), ARRAY(repos, repo_count, listed_repo), FIELD(grants),
      ARRAY(mounts, mount_count, listed_mount), IF_SET(paused_because), IF_SET(stop_reason),
      IF_SET(console));
