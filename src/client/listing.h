/* Whole listings, as clients read them: the parts that the features have each written. */
#pragma once

#include "access/messages.h"
#include "broker/common/messages.h"
#include "check/messages.h"
#include "control/messages.h"
#include "engine/messages.h"
#include "mcp/messages.h"
#include "pane/messages.h"
#include "pr/messages.h"
#include "review/messages.h"
#include "task/messages.h"
#include "template/messages.h"

struct branch_listing {
    struct branch_summary info;
    struct remote_machine remote;
    struct network_listing net;
    struct budget_listing budget;
    struct agent_listing agent;
    struct agent_topic topic;
    struct work_summary work;
    struct standing standing;
    struct check_listing check;
    struct pull_request pull_request; /* without a number if it has none */
    struct attempt_listing task;      /* without a name if it is no attempt */
    struct instance_listing *mcp;
    struct mapped_port *ports;
    size_t port_count;
    const char *project_test; /* its template's test command */
    json_t *json;
};
CODEC(branch_listing, FLAT(info, branch_summary), FLAT(remote, remote_machine),
      FLAT(net, network_listing), FLAT(budget, budget_listing), FLAT(agent, agent_listing),
      FLAT(topic, agent_topic), STRUCT(work, work_summary), STRUCT(standing, standing),
      STRUCT(check, check_listing), STRUCT(pull_request, pull_request),
      STRUCT(task, attempt_listing), POINTER(mcp, instance_listing),
      ARRAY(ports, port_count, mapped_port), FIELD(project_test), SOURCE(json));

struct pane_listing {
    struct pane_summary info;
    struct agent_listing agent;
    const char *resumable;
    json_t *json;
};
CODEC(pane_listing, FLAT(info, pane_summary), FLAT(agent, agent_listing), FIELD(resumable),
      SOURCE(json));

struct host_listing {
    struct host_summary info;
    struct remote_host remote;
    json_t *json;
};
CODEC(host_listing, FLAT(info, host_summary), FLAT(remote, remote_host), SOURCE(json));

/* The state that dashboards are sent. Most results are a part of it, or one of its items. */
struct listings {
    struct branch_listing *branches, branch;
    struct pane_listing *panes, pane;
    struct host_listing *hosts, host;
    struct template_listing *templates;
    struct job_listing *jobs;
    size_t branch_count, pane_count, host_count, template_count, job_count;
    struct strv networks, notes;
    json_t *layout;
    const char *warning;
    json_t *json; /* NULL if there was no result */
};
CODEC(listings, ARRAY(branches, branch_count, branch_listing), STRUCT(branch, branch_listing),
      ARRAY(panes, pane_count, pane_listing), STRUCT(pane, pane_listing),
      ARRAY(hosts, host_count, host_listing), STRUCT(host, host_listing),
      ARRAY(templates, template_count, template_listing), ARRAY(jobs, job_count, job_listing),
      FIELD(networks), FIELD(notes), FIELD(layout), FIELD(warning), SOURCE(json));

void listing_release(struct listings *all); /* listings_free(), without its tables in each file */

/* These never return NULL: what is not listed is all zero. */
const struct branch_listing *listing_branch(const struct listings *all, const char *name);
const struct pane_listing *listing_pane(const struct listings *all, int id);

/* project_name.c. A project is the checkout of a branch's first repository; NULL if it has none. */
const char *listing_project(const struct branch_listing *branch);
/* The shortest end of `checkout` that no other project has: "api", "work/api". NULL is "other". */
const char *listing_project_name(const struct listings *all, const char *checkout);

const char *listing_folder(const struct branch_listing *branch); /* its first repository, or home */
/* Adds the branches of a task, but for `spared`, which may be NULL. */
void listing_attempts(const struct listings *all, const char *task, const char *spared,
                      struct strv *names);
/*
 * "The test failed in fix-3. It passed in fix, fix-2.", or NULL if the branch is no attempt, has no
 * test, or has passed it. The caller frees the text.
 */
char *listing_test_warning(const struct listings *all, const char *name);
/* What it conflicts with: "the checkout", and live branches that are no attempts at its own task.
 */
struct strv listing_conflicts(const struct listings *all, const struct branch_listing *branch);
/* "#12 open, checks failed", or NULL if it has none. The caller frees the text. */
char *listing_pull_request(const struct pull_request *request);
/* Adds the agent and its task, for the message, and this process's environment, for the signature.
 */
void listing_credit(const struct branch_listing *branch, json_t *accept_args);
