#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "review/results.h"
#include "review/risk.h"
#include "timeline/messages.h"

#include <unistd.h>

static const struct cli_option options[] = {
    {"stat", NULL, "only the files and their counts, flagged changes first"},
    {"commits", NULL, "only the commits"},
    {"system", NULL, "what changed outside the repositories: packages, services, files"},
    {"turn", "TURN", "only what that turn of its timeline changed; also with --system"},
    {"against", "OTHER", "compare with another branch's work, not with where it began"},
    {"since", NULL, "only what is new since the last patch that was shown"},
    {"again", NULL, "also work that you accepted and then changed, to accept it again"},
    {"ignore-space", NULL, "leave out changes of white space", 'w'},
    {"large", NULL, "also large uncommitted files, which are otherwise only named"},
    {"repo", "NAME", "only this one of its repositories"},
    OPTION_FORMAT,
    {0}};

static void print_line(const char *line, size_t length, enum paint paint)
{
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, line, length, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS | TEXT_KEEP_CRLF);
    if (paint == PAINT_PLAIN)
        fputs(buf_text(&safe), stdout);
    else
        printf("%s%.*s%s\n", output_paint_code(paint), (int)strcspn(buf_text(&safe), "\n"),
               buf_text(&safe), output_paint_code(PAINT_PLAIN));
}

static void print_patch(const struct patch *patch)
{
    bool coloured = output_is_rich(STDOUT_FILENO);
    EACH (file, patch->files, patch->file_count) {
        for (const char *line = file->start, *end; line < file->end; line = end) {
            end = memchr(line, '\n', file->end - line);
            end = end ? end + 1 : file->end;
            enum paint paint = line < file->body ? PAINT_STRONG
                               : *line == '@'    ? PAINT_ACCENT
                               : *line == '+'    ? PAINT_GOOD
                               : *line == '-'    ? PAINT_BAD
                                                 : PAINT_PLAIN;
            print_line(line, end - line, coloured ? paint : PAINT_PLAIN);
        }
    }
}

struct listed_file {
    const char *path;
    int added, removed;
    const char *detail, *flag, *repo;
    const char *taken;
};
CODEC(listed_file, FIELD(path), FIELD(added), FIELD(removed), FIELD(detail), FIELD(flag),
      FIELD(repo), FIELD(taken));

static void print_summary(const struct listed_file *files, size_t count)
{
    enum { WIDEST = 60 };
    int width = 0;
    long added = 0, removed = 0;
    EACH (file, files, count)
        width = CLAMP(text_width(file->path), width, WIDEST);
    EACH (file, files, count) {
        AUTO_FREE char *plus = mem_printf("+%d", file->added);
        AUTO_FREE char *minus = mem_printf("-%d", file->removed);
        added += file->added;
        removed += file->removed;
        printf(" %s%*s | %s %s%s%s%s%s\n", file->path, MAX(width - text_width(file->path), 0), "",
               output_paint(STDOUT_FILENO, PAINT_GOOD, plus).text,
               output_paint(STDOUT_FILENO, PAINT_BAD, minus).text, *file->detail ? "  " : "",
               file->detail, file->taken ? "  " : "", text_or(file->taken, ""));
    }
    if (count)
        printf(" %zu file%s changed, %ld insertion%s(+), %ld deletion%s(-)\n", count,
               text_plural(count), added, text_plural(added), removed, text_plural(removed));
}

static void add_commits(const struct compared_repo *repo, const char *name, json_t *records)
{
    EACH (commit, repo->commits, repo->commit_count) {
        const char *message = text_or(commit->message, ""), *id = text_or(commit->id, "");
        json_array_append_new(records, json_pack("{ss ss# ss? ss# ss}", "id", id, "short", id,
                                                 (int)MIN(strlen(id), 10), "author", commit->author,
                                                 "subject", message, (int)strcspn(message, "\n"),
                                                 "repo", name));
    }
}

/* A table or a patch is printed at once. For other formats, it adds to `records`. */
static void show_repo(const struct cli *cli, const struct compared_repo *repo,
                      const struct buf *all, const struct risk_rules *rules, json_t *records,
                      bool one_of_several)
{
    size_t end = MIN((size_t)repo->end, all->length), offset = MIN((size_t)repo->offset, end);
    AUTO_BUF struct buf text = {0};
    AUTO_PATCH struct patch patch = {0};
    buf_add(&text, buf_text(all) + offset, end - offset);
    patch_parse(&patch, &text);
    AUTO_FREE char *name = text_safe(text_or(repo->path, "?"), TEXT_ONE_LINE);
    if (cli_flag(cli, "commits")) {
        add_commits(repo, name, records);
        return;
    }
    bool table = cli->format == FORMAT_TABLE, stat = cli_flag(cli, "stat");
    if (table && patch.file_count && one_of_several)
        printf("Repository %s\n", name);
    AUTO_FREE struct listed_file *files = NULL;
    size_t count = 0;
    FILE *warnings = stat ? stdout : stderr;
    EACH (file, patch.files, patch.file_count) {
        struct listed_file listed = {text_safe(file->path, TEXT_ONE_LINE),
                                     file->added,
                                     file->removed,
                                     patch_describe(file),
                                     risk_judge(rules, &patch, file),
                                     mem_strdup(name),
                                     mem_strdup(taken_names[results_taken(repo, file, NULL)])};
        ARRAY_PUSH(files, count) = listed;
        if (!table)
            json_array_append_new(records, listed_file_write_all(&listed));
        else if (listed.flag)
            fprintf(warnings, "%s %s: %s\n",
                    output_paint(fileno(warnings), PAINT_WARNING, "!").text, listed.path,
                    listed.flag);
    }
    if (table && stat)
        print_summary(files, count);
    else if (table)
        print_patch(&patch);
    EACH (file, files, count)
        listed_file_free(file);
}

static int show_system(struct cli *cli)
{
    EACH_OF (other, "commits", "against", "since", "again", "ignore-space", "large", "repo")
        if (cli_flag(cli, *other))
            return cli_usage_error(cli, "--system does not go with --%s", *other);
    const char *turn = cli_value(cli, "turn");
    return cli_print(
        cli,
        cli_call(cli, turn ? "timeline.system" : "review.system",
                 PACK(turn_request, cli_word(cli, 0), turn)),
        "changes",
        COLUMNS({"group", "KIND"}, {"change", "CHANGE"}, {"name", "NAME"}, {"detail", "DETAIL"}));
}

/* `range` names one repository and two commits, or is zero for all the work. */
static bool show(struct cli *cli, struct turn_repo range, struct risk_rules *rules, json_t *records,
                 bool one_of_several)
{
    bool commits = cli_flag(cli, "commits");
    json_auto_t *result =
        cli_call(cli, "review.diff",
                 PACK(diff_request, cli_word(cli, 0), text_or(range.path, cli_value(cli, "repo")),
                      cli_value(cli, "against"), range.from, range.to,
                      .since = cli_flag(cli, "since"), .again = cli_flag(cli, "again"),
                      .stat = commits || cli->format != FORMAT_TABLE || cli_flag(cli, "stat"),
                      .large = cli_flag(cli, "large"), .commits = commits,
                      .ignore_space = cli_flag(cli, "ignore-space")));
    AUTO_BUF struct buf text = {0};
    PARSED(diff_result, diff, result);
    if (!result || !results_take_file(diff.file, &text, &cli->error))
        return false;
    EACH (repo, diff.repos, diff.repo_count) {
        results_list_inner(&diff, repo, risk_shown_submodules(rules));
        show_repo(cli, repo, &text, rules, records, one_of_several || diff.repo_count > 1);
    }
    return true;
}

static bool show_turn(struct cli *cli, struct risk_rules *rules, json_t *records)
{
    const char *branch = cli_word(cli, 0), *wanted = cli_value(cli, "repo");
    json_auto_t *result =
        cli_call(cli, "timeline.list", PACK(turn_request, branch, cli_value(cli, "turn")));
    PARSED(timeline_listing, listing, result);
    if (!listing.count)
        return false;
    const struct turn *turn = &listing.turns->turn;
    bool found = false;
    if (turn->note && turn->repo_count)
        output_warn("note:", turn->note);
    EACH (repo, turn->repos, turn->repo_count) {
        if (wanted && !text_equal(repo->path, wanted) && !text_equal(basename(repo->path), wanted))
            continue;
        found = true;
        if (!show(cli, *repo, rules, records, !wanted && turn->repo_count > 1))
            return false;
    }
    return found || error_set(&cli->error, "--system shows what it changed elsewhere.",
                              "%s of %s has no record of %s%s%s", listing.turns->label, branch,
                              text_or(wanted, "a repository"), turn->note ? ": " : "",
                              text_or(turn->note, ""));
}

static int run(struct cli *cli)
{
    static const struct column file_columns[] = {{"path"}, {"added"}, {"removed"}, {"detail"},
                                                 {"flag"}, {"repo"},  {0}};
    static const struct column commit_columns[] = {
        {"short", "COMMIT"}, {"author", "AUTHOR"}, {"subject", "SUBJECT"}, {"id"}, {"repo"}, {0}};
    if (cli_flag(cli, "system"))
        return show_system(cli);
    cli_pair_checkout(cli);
    if (cli_flag(cli, "against") && cli_flag(cli, "since"))
        return cli_usage_error(cli, "--against and --since each say what to compare with");
    EACH_OF (other, "commits", "against", "since", "again", "large")
        if (cli_flag(cli, "turn") && cli_flag(cli, *other))
            return cli_usage_error(cli, "--turn does not go with --%s", *other);
    bool commits = cli_flag(cli, "commits");
    AUTO_RISK_RULES struct risk_rules *rules = risk_load(cli->paths.config, &cli->error);
    json_auto_t *records = json_array();
    if (!rules ||
        !(cli_flag(cli, "turn") ? show_turn(cli, rules, records)
                                : show(cli, (struct turn_repo){0}, rules, records, false)))
        return 1;
    if (commits || cli->format != FORMAT_TABLE)
        output_records(cli->format, records, commits ? commit_columns : file_columns);
    return 0;
}

const struct cli_command cmd_diff[] = {{"diff", "BRANCH [OPTIONS]",
                                        "Show all of a branch's work, committed or not", run,
                                        options, .heading = "Their work"},
                                       {0}};
