#include "review/standing.h"

#include "base/text.h"
#include "review/count.h"
#include "review/git.h"

struct known {
    struct standing standing; /* with the ids of the other branches, since names can change */
    uint64_t question;        /* a hash of what it answers; 0 for nothing */
};
CODEC(known, FLAT(standing, standing));

struct inquiry {
    struct core *core;
    struct branch_repo repo; /* of any branch of the checkout */
    struct buf head, answer;
    uint64_t question;
    struct strv ids;
    int status;
};

static struct known *known_of(const struct branch *branch)
{
    static const struct setting in_memory = {.codec = known_codec};
    return setting_get(branch, &in_memory);
}

static bool is_counted(const struct branch *branch)
{
    return branch->repo_count && branch->repos->checkout && count_summary(branch)->total_count;
}

static bool shares(const struct branch *branch, const struct branch_repo *repo)
{
    return is_counted(branch) && text_equal(branch->repos->store, repo->store) &&
           text_equal(branch->repos->checkout, repo->checkout);
}

static void read_head(struct job *job, struct inquiry *inquiry)
{
    git_in_checkout(
        job, inquiry->repo.checkout,
        (struct git_call){LIST("rev-parse", "--verify", "HEAD^{commit}")},
        (struct job_capture){"cannot read the checkout", &inquiry->head, &inquiry->status});
}

static void ask(struct job *job, struct inquiry *inquiry)
{
    AUTO_BUF struct buf lines = {0};
    EACH (branch, inquiry->core->branches, inquiry->core->branch_count) {
        if (!shares(*branch, &inquiry->repo))
            continue;
        struct commit_pair pair = count_summary(*branch)->totals->compared;
        buf_printf(&lines, "%s %s %s %s\n", (*branch)->repos->key, (*branch)->repos->base,
                   pair.from, pair.to);
        strv_add(&inquiry->ids, (*branch)->id);
    }
    buf_trim_end(&inquiry->head);
    inquiry->question = text_hash(buf_text(&lines), lines.length) ^
                        text_hash(buf_text(&inquiry->head), inquiry->head.length);
    bool answered = true;
    EACH (id, inquiry->ids.items, inquiry->ids.count)
        answered &= known_of(branch_by_id(inquiry->core, *id))->question == inquiry->question;
    if (answered)
        job_return(job);
    else if (!inquiry->status)
        git_run_script(job, inquiry->core, &inquiry->repo, "src/review/standing.sh",
                       (struct git_call){LIST(inquiry->head.data), .input = lines.data},
                       (struct job_capture){"cannot compare the branches", &inquiry->answer,
                                            &inquiry->status});
}

static struct standing read_answer(const struct strv *lines, const char *key)
{
    struct standing standing = {.behind = KNOWN(0)};
    EACH (line, lines->items, lines->count) {
        const char *kind = *line + strcspn(*line, " "), *value = strchr(kind + !!*kind, ' ');
        if (!value++ || !text_starts(*line, key) || kind != *line + strlen(key))
            continue;
        if (text_starts(kind, " behind "))
            standing.behind.value = strtoll(value, NULL, 10);
        else if (text_starts(kind, " conflict "))
            strv_add(&standing.conflicts, value);
        else
            strv_printf(&standing.conflicts_with, "%.*s", (int)strcspn(value, "-"), value);
    }
    return standing;
}

static void publish(struct job *job UNUSED, struct inquiry *inquiry)
{
    AUTO_FREE char *safe = text_safe(buf_text(&inquiry->answer), TEXT_KEEP_NEWLINES);
    AUTO_STRV struct strv lines = strv_pieces(safe, "\n");
    EACH (id, inquiry->ids.items, inquiry->ids.count) {
        const struct branch *branch = branch_by_id(inquiry->core, *id);
        if (!branch || !branch->repo_count)
            continue;
        known_free(known_of(branch));
        *known_of(branch) = (struct known){.question = inquiry->question};
        if (!inquiry->status)
            known_of(branch)->standing = read_answer(&lines, branch->repos->key);
    }
    core_changed(inquiry->core);
}

ROUTINE(inquiry_steps, struct inquiry, .steps = {{NULL, read_head}, {NULL, ask}, {NULL, publish}},
        .owns = {STRUCT(repo, branch_repo), FIELD(head), FIELD(answer), FIELD(ids)});

void standing_refresh(struct job *job, struct core *core)
{
    for (size_t i = 0; i < core->branch_count; i++) {
        const struct branch *branch = core->branches[i];
        bool is_first = is_counted(branch);
        for (size_t k = 0; is_first && k < i; k++)
            is_first = !shares(core->branches[k], branch->repos);
        if (is_first)
            inquiry_steps(job, (struct inquiry){core, branch_repo_copy(branch->repos)});
    }
}

json_t *standing_describe(const struct branch *branch)
{
    struct standing standing = known_of(branch)->standing;
    AUTO_STRV struct strv names = {0};
    EACH (id, standing.conflicts_with.items, standing.conflicts_with.count) {
        const struct branch *other = branch_by_id(branch->core, *id);
        if (other)
            strv_add(&names, other->name);
    }
    strv_sort(&names, 0);
    standing.conflicts_with = names;
    return standing.behind.known ? standing_write_all(&standing) : json_null();
}
