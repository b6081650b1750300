#include "timeline/system.h"

#include "branch/maintenance.h"
#include "review/system.h"

/* A checkpoint cannot be read on every engine, so each is read in a copy. */
struct turn_diff {
    struct branch *branch;
    char *machines[2]; /* after and before; the second may be NULL, for the template */
    struct branch *copies[2];
    size_t next;
};

static void copy_next(struct job *job, struct turn_diff *diff)
{
    size_t side = diff->next++;
    if (diff->machines[side])
        diff->copies[side] = maintenance_stand_in(job, diff->branch, diff->machines[side]);
}

static void compare(struct job *job, struct turn_diff *diff)
{
    system_diff(job, diff->branch, diff->copies[0]->id,
                diff->copies[1] ? diff->copies[1]->id : NULL);
}

static void drop_copies(struct job *job, struct turn_diff *diff)
{
    EACH (copy, diff->copies, COUNT(diff->copies))
        maintenance_drop(job, *copy);
}

static void free_diff(struct turn_diff *diff)
{
    EACH (machine, diff->machines, COUNT(diff->machines))
        free(*machine);
}

ROUTINE(turn_diff_steps, struct turn_diff,
        .steps = {{NULL, copy_next}, {NULL, copy_next}, {NULL, compare}},
        .finally = {{NULL, drop_copies}}, .free_state = free_diff);

/* The nearest entry before it that has its files. Sets *gap if others lie between. */
static const struct checkpoint *find_before(const struct branch *branch,
                                            const struct checkpoint *entry, bool *gap)
{
    for (size_t steps = 0; entry && steps < checkpoints_of(branch)->count; steps++) {
        PARSED(stored_turn, stored, entry->turn);
        *gap |= stored.gap || steps;
        entry = timeline_entry(branch, stored.after);
        if (entry && entry->machine)
            return entry;
    }
    return NULL;
}

void system_of_turn(struct job *job, struct branch *branch, const struct turn_request *args)
{
    const struct checkpoint *entry = timeline_find_kept(branch, args, job_error(job));
    if (!entry)
        return;
    bool gap = false;
    const struct checkpoint *before = find_before(branch, entry, &gap);
    if (gap)
        job_note(job, "the turn before it has no files, so this is all that changed since %s",
                 before ? before->label : "the template");
    turn_diff_steps(job, (struct turn_diff){branch,
                                            {mem_strdup(entry->machine),
                                             mem_strdup(before ? before->machine : NULL)}});
}
