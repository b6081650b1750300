#include "timeline/thin.h"

#include "base/text.h"
#include "branch/record.h"
#include "review/git.h"

#include <time.h>

enum { HOUR = 3600, DAY = 24 * HOUR, NEWEST = 30, HOURLY_FOR = DAY, DAILY_FOR = 14 * DAY };
enum { REWINDS_FOR = 7 * DAY };

void thin_by_age(struct thinned *entries, size_t count, int64_t now)
{
    int64_t newer = INT64_MAX; /* the time of the last turn that stays */
    size_t turns = 0;
    for (size_t i = count; i-- > 0;) {
        struct thinned *entry = &entries[i];
        int64_t age = now - entry->seconds, span = age < HOURLY_FOR ? HOUR : DAY;
        if (entry->of_rewind) {
            entry->goes = age >= REWINDS_FOR;
            continue;
        }
        entry->goes =
            ++turns > NEWEST && (age >= DAILY_FOR || entry->seconds / span == newer / span);
        newer = entry->goes ? newer : entry->seconds;
    }
}

struct thinning {
    struct branch *branch;
    struct strv gone; /* labels */
    int64_t budget, used;
};

static void remove_entry(const struct branch *branch, const char *label)
{
    struct checkpoints *all = checkpoints_of(branch);
    struct checkpoint *removed = timeline_entry(branch, label);
    PARSED(stored_turn, gone, removed->turn);
    checkpoint_free(removed);
    ARRAY_REMOVE(all->checkpoints, all->count, (size_t)(removed - all->checkpoints));
    EACH (entry, all->checkpoints, all->count) {
        PARSED(stored_turn, stored, entry->turn);
        if (!text_equal(stored.after, label))
            continue;
        mem_replace(&stored.after, gone.after);
        stored.gap = true;
        json_decref(entry->turn);
        entry->turn = stored_turn_write(&stored);
    }
}

static void remove_old(struct job *job, struct thinning *thinning)
{
    struct branch *branch = thinning->branch;
    const struct checkpoints *all = checkpoints_of(branch);
    AUTO_FREE struct thinned *entries = NULL;
    AUTO_STRV struct strv labels = {0};
    size_t count = 0;
    EACH (entry, all->checkpoints, all->count) {
        PARSED(stored_turn, stored, entry->turn);
        if (!entry->turn || text_equal(entry->label, "start"))
            continue;
        ARRAY_PUSH(entries, count) =
            (struct thinned){stored.seconds, stored.turn.kind == TURN_REWIND};
        strv_add(&labels, entry->label);
    }
    thin_by_age(entries, count, time(NULL));
    for (size_t i = 0; i < count; i++) {
        if (entries[i].goes && !text_equal(labels.items[i], *checkpoint_followed(branch))) {
            remove_entry(branch, labels.items[i]);
            strv_add(&thinning->gone, labels.items[i]);
        }
    }
    if (thinning->gone.count && branch_save_in(job, branch))
        checkpoint_trim(job, branch);
}

static void remove_refs(struct job *job, struct thinning *thinning)
{
    const struct branch *branch = thinning->branch;
    EACH (repo, branch->repos, branch->repo_count) {
        AUTO_BUF struct buf commands = {0};
        EACH (label, thinning->gone.items, thinning->gone.count) {
            AUTO_FREE char *ref = git_turn_ref(repo, *label);
            buf_printf(&commands, "delete %s/from\ndelete %s/to\n", ref, ref);
        }
        if (commands.length)
            git_in_store(job, branch->core, repo,
                         (struct git_call){LIST("update-ref", "--stdin"), .input = commands.data},
                         (struct job_capture){"cannot thin the timeline"});
    }
}

/* What a rewind replaced was on the disk before, and is outside the budget. */
static bool is_in_budget(const struct checkpoint *entry)
{
    PARSED(stored_turn, stored, entry->turn);
    return entry->turn && entry->machine && stored.turn.kind != TURN_REWIND;
}

static void measure(struct job *job, struct thinning *thinning)
{
    const struct branch *branch = thinning->branch;
    const struct checkpoints *all = checkpoints_of(branch);
    AUTO_STRV struct strv machines = {0};
    EACH (entry, all->checkpoints, all->count)
        if (is_in_budget(entry))
            strv_add(&machines, entry->machine);
    thinning->used = -1;
    if (machines.count)
        branch->engine->ops->measure(branch->engine, job, &machines, true, &thinning->used);
}

SUBROUTINE(measure_steps, struct thinning, .steps = {{NULL, measure}});

/* The oldest loses its files, and stays in the list. */
static void make_room(struct job *job, struct thinning *thinning)
{
    struct branch *branch = thinning->branch;
    const struct checkpoints *all = checkpoints_of(branch);
    if (thinning->used <= thinning->budget)
        return;
    struct checkpoint *oldest = all->checkpoints;
    while (!is_in_budget(oldest))
        oldest++;
    PARSED(stored_turn, stored, oldest->turn);
    free((char *)stored.turn.note);
    stored.turn.note = mem_printf("its files went, to keep the timeline within %s",
                                  text_format_size(thinning->budget).text);
    json_decref(oldest->turn);
    oldest->turn = stored_turn_write(&stored);
    mem_replace((char **)&oldest->machine, NULL);
    if (!branch_save_in(job, branch))
        return;
    checkpoint_trim(job, branch);
    measure_steps(job, thinning);
    job_repeat(job);
}

ROUTINE(thin_steps, struct thinning,
        .steps = {{NULL, remove_old}, {NULL, remove_refs}, {NULL, measure}, {NULL, make_room}},
        .owns = {FIELD(gone)});

void thin_soon(struct branch *branch)
{
    int64_t budget;
    if (timeline_read_budget(branch->core->paths, &budget, NULL) && budget &&
        !branch->core->stopping)
        thin_steps(branch_job(branch, NULL), (struct thinning){branch, .budget = budget});
}
