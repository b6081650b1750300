#include "ui/dashboard/rows.h"

#include "base/file.h"
#include "base/text.h"
#include "ui/dashboard/dashboard.h"
#include "ui/widgets/fuzzy.h"

/* A branch, with what it is sorted by. */
struct entry {
    const struct branch_listing *branch;
    size_t age; /* its place in the server's list */
    double rank;
    char *text;
    bool reversed, placed;
};

struct lister {
    struct branch_rows *rows;
    const struct app *app;
    const struct row_options *options;
    struct entry *entries;
    size_t count;
};

const char *row_checkout_of(const struct branch_listing *branch)
{
    return text_or(listing_project(branch), "");
}

bool row_holds(const struct branch_row *group, const struct branch_listing *branch)
{
    return text_equal(row_checkout_of(branch), group->checkout) &&
           (group->kind != LISTED_TASK || text_equal(branch->task.name, group->branch->task.name));
}

const char *row_project_name(const struct app *app, const char *checkout)
{
    return listing_project_name(&app->state, *checkout ? checkout : NULL);
}

/* No branch's name has a colon. */
char *row_project_key(const char *checkout)
{
    return mem_printf("project:%s", checkout);
}

char *row_task_key(const char *task)
{
    return mem_printf("task:%s", task);
}

bool row_takes_cursor(const struct branch_row *row)
{
    return row->kind != LISTED_PROJECT || row->is_folded || !row->count;
}

static char *searched_text(const struct app *app, const struct branch_listing *branch)
{
    struct buf text = {0};
    buf_printf(&text, "%s\n%s\n%s\n%s", row_project_name(app, row_checkout_of(branch)),
               text_or(dashboard_prompt(branch), ""), branch_status_names[branch->info.status],
               text_or(agent_state_names[branch->agent.state], ""));
    static const enum column columns[] = {COLUMN_STATE, COLUMN_AGENT, COLUMN_TOPIC,
                                          COLUMN_TEST,  COLUMN_NOTES, COLUMN_HOST};
    for (size_t i = 0; i < COUNT(columns); i++) {
        AUTO_PHRASE struct phrase phrase = {0};
        column_kinds[columns[i]].say(app, branch, &phrase);
        EACH (word, phrase.words, columns[i] == COLUMN_STATE ? 1 : phrase.count)
            buf_printf(&text, "\n%s", word->text);
    }
    return buf_take(&text);
}

/* Every word must be in the row as it is, or in the name with gaps. */
static bool passes(const struct app *app, const struct branch_listing *branch,
                   const struct strv *words)
{
    AUTO_FREE char *text = words->count ? searched_text(app, branch) : NULL;
    EACH (word, words->items, words->count)
        if (!fuzzy_match(*word, branch->info.name, NULL, NULL) && !strcasestr(text, *word))
            return false;
    return true;
}

/* Those with nothing to say come last, either way. */
static int compare(const void *a, const void *b)
{
    const struct entry *one = a, *other = b;
    if (one->text && !*one->text != !*other->text)
        return *one->text ? -1 : 1;
    int order = one->text ? strverscmp(one->text, other->text)
                          : (one->rank < other->rank) - (one->rank > other->rank);
    return order ? (one->reversed ? -order : order) : one->age < other->age ? -1 : 1;
}

static void add_entry(struct lister *lister, const struct branch_listing *branch)
{
    const struct app *app = lister->app;
    int order = lister->options->order;
    struct entry entry = {branch, lister->count, .reversed = lister->options->reversed};
    if (order == ORDER_URGENCY) {
        entry.rank = column_urgency(app, branch);
    } else if (order == ORDER_AGE) {
        entry.rank = -(double)lister->count;
    } else if (column_kinds[order].rank) {
        entry.rank = column_kinds[order].rank(app, branch);
    } else {
        AUTO_PHRASE struct phrase phrase = {0};
        column_kinds[order].say(app, branch, &phrase);
        entry.text = phrase_text(&phrase);
    }
    ARRAY_PUSH(lister->entries, lister->count) = entry;
}

/* Takes the key. A filter opens every group. */
static size_t add_group(struct lister *lister, enum list_kind kind, char *key, const char *checkout)
{
    const struct row_options *options = lister->options;
    ARRAY_PUSH(lister->rows->items, lister->rows->count) =
        (struct branch_row){kind, key, checkout,
                            .is_folded = !*options->filter && strv_contains(&options->folded, key)};
    return lister->rows->count - 1;
}

static void count_in(const struct app *app, struct branch_row *group,
                     const struct branch_listing *branch)
{
    double (*rank)(const struct app *, const struct branch_listing *) =
        column_kinds[COLUMN_STATE].rank;
    group->count++;
    group->waiting += branch->agent.state == AGENT_NEEDS_YOU;
    if (!group->branch || rank(app, branch) > rank(app, group->branch))
        group->branch = branch;
}

static bool belongs(const struct entry *entry, const char *checkout, const char *task)
{
    return !entry->placed && text_equal(row_checkout_of(entry->branch), checkout) &&
           (!task || text_equal(entry->branch->task.name, task));
}

static void add_branch(struct lister *lister, struct entry *entry, const char *checkout)
{
    entry->placed = true;
    ARRAY_PUSH(lister->rows->items, lister->rows->count) = (struct branch_row){
        LISTED_BRANCH, mem_strdup(entry->branch->info.name), checkout, entry->branch};
    columns_measure(lister->app, entry->branch, &lister->rows->needs);
}

static int by_number(const void *a, const void *b)
{
    return ((const struct branch_row *)a)->branch->task.number -
           ((const struct branch_row *)b)->branch->task.number;
}

/* Its attempts stand where the first of them would. */
static void add_task(struct lister *lister, const char *checkout, const char *task)
{
    struct branch_rows *rows = lister->rows;
    size_t first = add_group(lister, LISTED_TASK, row_task_key(task), checkout);
    bool is_folded = rows->items[first].is_folded;
    if (!is_folded)
        free(rows->items[--rows->count].key);
    EACH (entry, lister->entries, lister->count) {
        if (!belongs(entry, checkout, task))
            continue;
        if (is_folded)
            count_in(lister->app, &rows->items[first], entry->branch);
        else
            add_branch(lister, entry, checkout);
        entry->placed = true;
    }
    if (is_folded)
        columns_measure(lister->app, rows->items[first].branch, &rows->needs);
    else if (lister->options->order == ORDER_URGENCY)
        qsort(rows->items + first, rows->count - first, sizeof *rows->items, by_number);
    for (size_t i = first; rows->count - first > 1 && i < rows->count; i++)
        rows->items[i].bracket = i == first ? "╭" : i + 1 == rows->count ? "╰" : "│";
}

/* A linked work tree's .git is a file that names its folder. */
static char *read_git_branch(const char *checkout)
{
    static const char link[] = "gitdir: ", heads[] = "ref: refs/heads/";
    AUTO_BUF struct buf place = {0}, head = {0};
    AUTO_FREE char *git = mem_printf("%s/.git", checkout);
    file_read(git, PATH_MAX, &place, NULL);
    buf_trim_end(&place);
    const char *named = text_starts(buf_text(&place), link) ? place.data + strlen(link) : ".git";
    AUTO_FREE char *path = mem_printf("%s/%s/HEAD", *named == '/' ? "" : checkout, named);
    file_read(path, PATH_MAX, &head, NULL);
    buf_trim_end(&head);
    return text_starts(buf_text(&head), heads) ? mem_strdup(head.data + strlen(heads)) : NULL;
}

static void add_project(struct lister *lister, const char *checkout, bool has_heading)
{
    struct branch_rows *rows = lister->rows;
    if (has_heading) {
        size_t index = add_group(lister, LISTED_PROJECT, row_project_key(checkout), checkout);
        struct branch_row *heading = &rows->items[index];
        heading->git_branch = *checkout ? read_git_branch(checkout) : NULL;
        EACH (entry, lister->entries, lister->count)
            if (belongs(entry, checkout, NULL))
                count_in(lister->app, heading, entry->branch);
        if (heading->is_folded)
            return;
    }
    EACH (entry, lister->entries, lister->count) {
        if (belongs(entry, checkout, NULL) && entry->branch->task.name)
            add_task(lister, checkout, entry->branch->task.name);
        else if (belongs(entry, checkout, NULL))
            add_branch(lister, entry, checkout);
    }
}

/* By name, so that they stay put; the branches without one come last. */
static int by_name(const void *a, const void *b, void *app)
{
    const char *one = *(const char *const *)a, *other = *(const char *const *)b;
    int order = !*one != !*other
                    ? (*one ? -1 : 1)
                    : strcasecmp(row_project_name(app, one), row_project_name(app, other));
    return order ? order : strcmp(one, other);
}

static void add_once(const char ***list, size_t *count, const char *text)
{
    for (size_t i = 0; i < *count; i++)
        if (text_equal((*list)[i], text))
            return;
    ARRAY_PUSH(*list, *count) = text;
}

void rows_list(struct branch_rows *rows, const struct app *app, const struct row_options *options)
{
    rows_free(rows);
    struct lister lister = {rows, app, options};
    AUTO_STRV struct strv words = strv_pieces(options->filter, " ");
    AUTO_FREE const char **checkouts = NULL;
    size_t count = 0;
    EACH (branch, app->state.branches, app->state.branch_count) {
        if (passes(app, branch, &words)) {
            add_entry(&lister, branch);
            strv_add(&rows->names, branch->info.name);
            add_once(&checkouts, &count, row_checkout_of(branch));
        }
    }
    EACH (checkout, options->projects.items, words.count ? 0 : options->projects.count)
        add_once(&checkouts, &count, *checkout);
    if (lister.count)
        qsort(lister.entries, lister.count, sizeof *lister.entries, compare);
    if (count)
        qsort_r(checkouts, count, sizeof *checkouts, by_name, (void *)app);
    for (size_t i = 0; i < count; i++)
        add_project(&lister, checkouts[i], count > 1 || *checkouts[i]);
    EACH (entry, lister.entries, lister.count)
        free(entry->text);
    free(lister.entries);
}

void rows_free(struct branch_rows *rows)
{
    EACH (row, rows->items, rows->count) {
        free(row->key);
        free(row->git_branch);
    }
    free(rows->items);
    strv_free(&rows->names);
    *rows = (struct branch_rows){0};
}
