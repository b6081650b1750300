/* Working out and landing an accept in one repository, with accept.sh. */
#pragma once

#include "review/messages.h"
#include "review/risk.h"
#include "review/shown.h"
#include "review/work.h"

struct accept_plan {
    /* The caller sets these. The first five must outlive it. */
    const struct work *work;
    const struct accept_request *args;
    struct risk_rules *rules;
    const struct branch_repo *repo;
    const struct work_tips *tips;
    struct commit_range range;
    struct buf links; /* accept.sh's $LINKS */

    struct strv ids; /* as accept.sh prints them */
    size_t files;
    json_t *flagged;
    struct buf message; /* that was drafted */
    struct strv notes;

    char *file;
    struct buf selection, output;
    struct strv split; /* the paths that are chosen by hunks */
    struct job_wait *wait;
    struct proc *proc;
};

void accept_plan_free(struct accept_plan *plan);
void accept_plan_make(struct job *job, struct accept_plan *plan);
const char *accept_plan_result(const struct accept_plan *plan); /* the commit to move to */
bool accept_plan_changes_anything(const struct accept_plan *plan);
/* `output` then has the name of the git branch, if that is the current one. */
void accept_plan_land(struct job *job, struct accept_plan *plan);
