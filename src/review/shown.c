#include "review/shown.h"

#include "base/file.h"
#include "base/text.h"
#include "review/git.h"

struct range_search {
    const struct core *core;
    const struct branch_repo *repo;
    char *tip;
    struct commit_range *range;
    struct buf answer;
};

static const char *const reasons[] = {"given", "behind", "reworked", "edited", "again"};

static const char *again_word(const struct commit_range *range)
{
    return range->reason == RANGE_AGAIN ? reasons[RANGE_AGAIN] : NULL;
}

static void ask(struct job *job, struct range_search *search)
{
    git_run_range(job, search->core, search->repo,
                  LIST("find", search->tip, again_word(search->range)),
                  (struct job_capture){"cannot find where the work began", &search->answer});
}

static void read_answer(struct job *job, struct range_search *search)
{
    struct commit_range *range = search->range;
    char reason[16] = "";
    if (sscanf(buf_text(&search->answer), "%64s %64s %15s", range->from, range->to, reason) != 3 ||
        !git_is_id(range->from) || !git_is_id(range->to))
        error_set(job_error(job), NULL, "cannot find where the work in %s began",
                  search->repo->path);
    for (size_t i = 0; i < COUNT(reasons); i++)
        if (text_equal(reason, reasons[i]))
            range->reason = (enum range_reason)i;
}

ROUTINE(shown_find_range_steps, struct range_search, .steps = {{NULL, ask}, {NULL, read_answer}},
        .owns = {FIELD(tip), FIELD(answer)});

void shown_find_range(struct job *job, const struct core *core, const struct branch_repo *repo,
                      const char *tip, struct commit_range *range)
{
    shown_find_range_steps(job, (struct range_search){core, repo, mem_strdup(tip), range});
}

void shown_record(struct job *job, const struct core *core, const struct branch_repo *repo,
                  const struct commit_range *range)
{
    git_run_range(job, core, repo, LIST("show", range->from, range->to, again_word(range)),
                  (struct job_capture){"cannot note what was shown"});
}

void shown_roll_back(struct job *job, const struct branch *branch)
{
    EACH (repo, branch->repos, branch->repo_count) {
        AUTO_FREE char *refs = git_ref(repo, "");
        AUTO_FREE char *store = git_store_path(branch->core, repo);
        if (!repo->base || !file_exists(store))
            continue;
        AUTO_FREE char *commands = mem_printf("update %srolled-back %s\nupdate %soutlived %s\n",
                                              refs, repo->base, refs, repo->base);
        git_in_store(job, branch->core, repo,
                     (struct git_call){LIST("update-ref", "--stdin"), .input = commands},
                     (struct job_capture){"cannot note the rollback"});
    }
}
