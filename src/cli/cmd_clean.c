#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "lifecycle/messages.h"

#include <stdio.h>

static const struct cli_option options[] = {{"yes", NULL, "remove it without asking", 'y'},
                                            {"dry-run", NULL, "only show it", 'n'},
                                            {"skip-confirmation", .means = "yes"},
                                            OPTION_FORMAT,
                                            {0}};

static const struct column columns[] = {{"kind", "KIND"},
                                        {"count", "COUNT"},
                                        {"size", "SIZE", COLUMN_SIZE},
                                        {"description", "WHAT"},
                                        {0}};

/* isx's words, for as much of their meaning as loses nothing. */
static const char *const groups[][2] = {
    {"cache", "downloads checkouts"},
    {"pool", "checkouts spares"},
    {"state", "logs"},
    {"all", "downloads checkouts spares logs reviews trash"},
};

static json_t *ask(struct cli *cli, bool dry_run)
{
    AUTO_STRV struct strv kinds = {0};
    for (size_t i = 0; i < cli->words.count; i++) {
        size_t at = 0;
        while (at < COUNT(groups) && !text_equal(groups[at][0], cli->words.items[i]))
            at++;
        if (at < COUNT(groups))
            strv_split(&kinds, groups[at][1], " ");
        else
            strv_add(&kinds, cli->words.items[i]);
    }
    return cli_call(cli, "clean", PACK(clean_request, kinds, dry_run));
}

struct totals {
    int64_t count;
    struct text_size size, free;
};

static struct totals add_up(const json_t *json)
{
    PARSED(clean_result, result, json);
    int64_t count = 0, size = 0;
    EACH (item, result.items, result.item_count) {
        count += item->count;
        size += item->size;
    }
    return (struct totals){count, text_format_size(size), text_format_size(result.free)};
}

static int run(struct cli *cli)
{
    bool dry_run = cli_flag(cli, "dry-run");
    bool at_once = cli_flag(cli, "yes") && !dry_run;
    json_auto_t *found = ask(cli, !at_once);
    if (!found)
        return 1;
    output_records(cli->format, json_object_get(found, "items"), columns);
    fflush(stdout);
    struct totals before = add_up(found);
    struct text_size size = before.size, left = before.free;
    if (!before.count) {
        fprintf(stderr,
                "Nothing to reclaim; %s is free. For more, destroy branches or templates.\n",
                left.text);
        return 0;
    }
    if (!at_once && (dry_run || !cli_is_interactive())) {
        fprintf(stderr, "--yes would reclaim about %s; %s is free.\n", size.text, left.text);
        return 0;
    }
    if (!at_once && !cli_confirm("Reclaim about %s?", size.text))
        return !error_set(&cli->error, NULL, "nothing was removed");
    json_auto_t *removed = at_once ? json_incref(found) : ask(cli, false);
    if (removed)
        fprintf(stderr, "Reclaimed about %s; %s is free.\n", add_up(removed).size.text,
                add_up(removed).free.text);
    return !removed;
}

const struct cli_command cmd_clean[] = {
    {"clean", "[KIND...] [OPTIONS]", "Show what disk the trash and the caches use, and reclaim it",
     run, options},
    {0}};
