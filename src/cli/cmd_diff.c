#include "base/record.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "review/patch.h"

#include <stdio.h>
#include <unistd.h>

static void print_patch(FILE *file, bool coloured)
{
    static const enum paint paints[] = {
        [PATCH_CONTEXT] = PAINT_PLAIN, [PATCH_FILE] = PAINT_STRONG, [PATCH_HEADER] = PAINT_STRONG,
        [PATCH_HUNK] = PAINT_ACCENT,   [PATCH_ADDED] = PAINT_GOOD,  [PATCH_REMOVED] = PAINT_BAD};
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    enum patch_line kind = PATCH_CONTEXT;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        AUTO_BUF struct buf safe = {0};
        text_add_safe(&safe, line, length, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS | TEXT_KEEP_CRLF);
        kind = patch_classify(line, kind);
        if (coloured && kind != PATCH_CONTEXT)
            printf("%s%.*s%s\n", output_paint_code(paints[kind]), (int)strcspn(safe.data, "\n"),
                   safe.data, output_paint_code(PAINT_PLAIN));
        else
            fputs(safe.data, stdout);
    }
}

static int run(struct cli *cli)
{
    json_auto_t *result = cli_call(cli, "review.diff",
                                   json_pack("{so sb}", "branch", output_text(cli->words.items[0]),
                                             "stat", cli_flag(cli, "stat")));
    AUTO_FREE char *path = record_unpack_bytes(json_object_get(result, "file"));
    if (!path)
        return 1;
    FILE *file = fopen(path, "re");
    if (!file)
        return !error_errno(&cli->error, "cannot read %s", path);
    unlink(path);
    print_patch(file, output_is_rich(STDOUT_FILENO));
    fclose(file);
    return 0;
}

const struct cli_command command_diff = {
    .name = "diff",
    .usage = "BRANCH [--stat]",
    .summary = "Show all of a branch's work, committed or not",
    .least_words = 1,
    .most_words = 1,
    .options = (const struct cli_option[]){{"stat", NULL, "only the files and their counts"}, {0}},
    .run = run,
};
