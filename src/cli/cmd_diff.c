#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "review/results.h"
#include "review/risk.h"

#include <unistd.h>

static const struct cli_option options[] = {
    {"stat", NULL, "only the files and their counts, flagged changes first"},
    {"commits", NULL, "only the commits"},
    {"system", NULL, "what changed outside the repositories: packages, services, files"},
    {"against", "OTHER", "compare with another branch's work, not with where it began"},
    {"since", NULL, "only what is new since the last patch that was shown"},
    {"again", NULL, "also work that you accepted and then changed, to accept it again"},
    {"ignore-space", NULL, "leave out changes of white space", 'w'},
    {"large", NULL, "also large uncommitted files, which are otherwise only named"},
    {"repo", "NAME", "only this one of its repositories"},
    OPTION_FORMAT,
    {0},
};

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
    for (const struct patch_file *file = patch->files; file < patch->files + patch->file_count;
         file++) {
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

static json_t *describe_files(const struct patch *patch, const struct risk_rules *rules,
                              const char *repo)
{
    json_t *files = json_array();
    for (const struct patch_file *file = patch->files; file < patch->files + patch->file_count;
         file++) {
        AUTO_FREE char *path = text_safe(file->path, TEXT_ONE_LINE);
        AUTO_FREE char *detail = patch_describe(file);
        AUTO_FREE char *flag = risk_judge(rules, patch, file);
        json_array_append_new(files, json_pack("{ss si si ss ss? ss}", "path", path, "added",
                                               file->added, "removed", file->removed, "detail",
                                               detail, "flag", flag, "repo", repo));
    }
    return files;
}

static void print_flags(const json_t *files, FILE *stream)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        if (record_text(file, "flag"))
            fprintf(stream, "%s %s: %s\n", output_paint(fileno(stream), PAINT_WARNING, "!").text,
                    record_text(file, "path"), record_text(file, "flag"));
    }
}

static void print_summary(const json_t *files)
{
    enum { WIDEST = 60 };
    int width = 0;
    long added = 0, removed = 0;
    size_t count = json_array_size(files);
    for (size_t i = 0; i < count; i++)
        width = CLAMP(text_width(record_text(json_array_get(files, i), "path")), width, WIDEST);
    for (size_t i = 0; i < count; i++) {
        const json_t *file = json_array_get(files, i);
        const char *path = record_text(file, "path"), *detail = record_text(file, "detail");
        AUTO_FREE char *plus = mem_printf("+%ld", (long)record_int(file, "added"));
        AUTO_FREE char *minus = mem_printf("-%ld", (long)record_int(file, "removed"));
        added += record_int(file, "added");
        removed += record_int(file, "removed");
        printf(" %s%*s | %s %s%s%s\n", path, MAX(width - text_width(path), 0), "",
               output_paint(STDOUT_FILENO, PAINT_GOOD, plus).text,
               output_paint(STDOUT_FILENO, PAINT_BAD, minus).text, *detail ? "  " : "", detail);
    }
    if (count)
        printf(" %zu file%s changed, %ld insertion%s(+), %ld deletion%s(-)\n", count,
               count == 1 ? "" : "s", added, added == 1 ? "" : "s", removed,
               removed == 1 ? "" : "s");
}

static void add_commits(const json_t *repo, const char *name, json_t *records)
{
    const json_t *commits = json_object_get(repo, "commits");
    for (size_t i = 0; i < json_array_size(commits); i++) {
        const json_t *commit = json_array_get(commits, i);
        const char *message = record_text_or(commit, "message", ""),
                   *id = record_text_or(commit, "id", "");
        json_array_append_new(records, json_pack("{ss ss# ss? ss# ss}", "id", id, "short", id,
                                                 (int)MIN(strlen(id), 10), "author",
                                                 record_text(commit, "author"), "subject", message,
                                                 (int)strcspn(message, "\n"), "repo", name));
    }
}

/* A table or a patch is printed at once. For other formats, it adds to `records`. */
static void show_repo(const struct cli *cli, const json_t *repo, const struct buf *all,
                      const struct risk_rules *rules, json_t *records, bool one_of_several)
{
    size_t end = MIN((size_t)record_int(repo, "end"), all->length),
           offset = MIN((size_t)record_int(repo, "offset"), end);
    AUTO_BUF struct buf text = {0};
    AUTO_PATCH struct patch patch = {0};
    buf_add(&text, buf_text(all) + offset, end - offset);
    patch_parse(&patch, &text);
    AUTO_FREE char *name = text_safe(record_text_or(repo, "path", "?"), TEXT_ONE_LINE);
    json_auto_t *files = describe_files(&patch, rules, name);
    if (cli_flag(cli, "commits")) {
        add_commits(repo, name, records);
    } else if (cli->format != FORMAT_TABLE) {
        json_array_extend(records, files);
    } else {
        if (patch.file_count && one_of_several)
            printf("Repository %s\n", name);
        print_flags(files, cli_flag(cli, "stat") ? stdout : stderr);
        if (cli_flag(cli, "stat"))
            print_summary(files);
        else
            print_patch(&patch);
    }
}

static int show_system(struct cli *cli)
{
    static const struct column columns[] = {
        {"group", "KIND"}, {"change", "CHANGE"}, {"name", "NAME"}, {"detail", "DETAIL"}, {0}};
    for (const char *const *other =
             LIST("commits", "against", "since", "again", "ignore-space", "large", "repo");
         *other; other++)
        if (cli_flag(cli, *other))
            return cli_usage_error(cli, "--system does not go with --%s", *other);
    json_auto_t *result = cli_call_branch(cli, "review.system");
    if (result)
        output_records(cli->format, json_object_get(result, "changes"), columns);
    return !result;
}

static int run(struct cli *cli)
{
    static const struct column file_columns[] = {{"path"}, {"added"}, {"removed"}, {"detail"},
                                                 {"flag"}, {"repo"},  {0}};
    static const struct column commit_columns[] = {
        {"short", "COMMIT"}, {"author", "AUTHOR"}, {"subject", "SUBJECT"}, {"id"}, {"repo"}, {0}};
    if (cli_flag(cli, "system"))
        return show_system(cli);
    if (cli_flag(cli, "against") && cli_flag(cli, "since"))
        return cli_usage_error(cli, "--against and --since each say what to compare with");
    bool commits = cli_flag(cli, "commits"), as_records = commits || cli->format != FORMAT_TABLE;
    AUTO_RISK_RULES struct risk_rules *rules = risk_load(cli->paths.config, &cli->error);
    if (!rules)
        return 1;
    json_auto_t *result =
        cli_call(cli, "review.diff",
                 json_pack("{sb sb so so so sb sb sb sb}", "again", cli_flag(cli, "again"), "large",
                           cli_flag(cli, "large"), "branch", output_text(cli->words.items[0]),
                           "against", output_text(cli_value(cli, "against")), "repo",
                           output_text(cli_value(cli, "repo")), "stat",
                           as_records || cli_flag(cli, "stat"), "commits", commits, "since",
                           cli_flag(cli, "since"), "ignore_space", cli_flag(cli, "ignore-space")));
    AUTO_BUF struct buf text = {0};
    PARSED(diff_result, diff, result);
    if (!result || !results_take_file(diff.file, &text, &cli->error))
        return 1;
    const json_t *repos = json_object_get(result, "repos");
    json_auto_t *records = json_array();
    for (size_t i = 0; i < json_array_size(repos); i++)
        show_repo(cli, json_array_get(repos, i), &text, rules, records, json_array_size(repos) > 1);
    if (as_records)
        output_records(cli->format, records, commits ? commit_columns : file_columns);
    return 0;
}

const struct cli_command command_diff = {
    .name = "diff",
    .usage = "BRANCH [OPTIONS]",
    .summary = "Show all of a branch's work, committed or not",
    .least_words = 1,
    .most_words = 1,
    .options = options,
    .run = run,
};
