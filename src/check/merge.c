#include "check/merge.h"

#include "base/text.h"
#include "review/git.h"
#include "review/shown.h"

struct part {
    const char *name;
    const struct branch_repo *repo;
    struct commit_range range;
};

/* For one checkout. */
struct merging {
    const struct work *works;
    size_t count;
    struct merged_work *merged;
    size_t index; /* in that */
    struct part *parts;
    size_t part_count;
    struct buf answer;
};

static void free_parts(struct merging *merging)
{
    free(merging->parts);
}

static void find_ranges(struct job *job, struct merging *merging)
{
    const char *checkout = merging->merged->repos[merging->index].repo.checkout;
    merging->parts = mem_alloc(merging->count * sizeof *merging->parts);
    EACH (work, merging->works, merging->count) {
        size_t i = 0;
        while (i < work->repo_count && !text_equal(work->repos[i].checkout, checkout))
            i++;
        if (i == work->repo_count)
            continue;
        struct part *part = &merging->parts[merging->part_count++];
        *part = (struct part){work->name, &work->repos[i]};
        shown_find_range(job, work->core, part->repo, work->tips[i].state, &part->range);
    }
}

static void merge(struct job *job, struct merging *merging)
{
    AUTO_BUF struct buf lines = {0};
    EACH (part, merging->parts, merging->part_count) {
        if (!text_equal(part->repo->store, merging->parts->repo->store))
            error_set(job_error(job), "Check them one by one.",
                      "%s and %s were made while the checkout was in different places",
                      merging->parts->name, part->name);
        buf_printf(&lines, "%s %s %s %s %s\n", part->name, part->repo->key, part->repo->base,
                   part->range.from, part->range.to);
    }
    git_run_script(job, merging->works->core, merging->parts->repo, "src/check/merge.sh",
                   (struct git_call){.input = lines.data},
                   (struct job_capture){"cannot merge the work", &merging->answer});
}

static void keep(struct job *job UNUSED, struct merging *merging)
{
    struct merged_work *merged = merging->merged;
    buf_trim_end(&merging->answer);
    const char *answer = buf_text(&merging->answer);
    if (git_is_id(answer))
        merged->repos[merging->index].commit = mem_strdup(answer);
    else if (!merged->conflict)
        merged->conflict = text_safe(answer + strcspn(answer, " ") + 1, TEXT_ONE_LINE);
}

ROUTINE(merging_steps, struct merging,
        .steps = {{NULL, find_ranges}, {"Merging", merge}, {NULL, keep}}, .owns = {FIELD(answer)},
        .free_state = free_parts);

static bool has_checkout(const struct merged_work *merged, const char *checkout)
{
    EACH (known, merged->repos, merged->count)
        if (text_equal(known->repo.checkout, checkout))
            return true;
    return false;
}

void merge_works(struct job *job, const struct work *works, size_t count,
                 struct merged_work *merged)
{
    EACH (work, works, count) {
        EACH (repo, work->repos, work->repo_count) {
            if (!repo->checkout || has_checkout(merged, repo->checkout))
                continue;
            ARRAY_PUSH(merged->repos, merged->count).repo = branch_repo_copy(repo);
            merging_steps(job, (struct merging){works, count, merged, merged->count - 1});
        }
    }
}
