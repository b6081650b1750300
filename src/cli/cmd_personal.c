/* Listing the personal files, and approving those that look secret. */
#include "cli/commands.h"
#include "personal/messages.h"

#include "base/text.h"

static bool confirm(const char *source)
{
    AUTO_FREE char *name = text_safe(source, TEXT_ONE_LINE);
    return cli_confirm("%s may hold a secret, which agents could read and send away.\n"
                       "Copy it into every new branch?",
                       name);
}

void personal_offer(struct cli *cli)
{
    json_auto_t *result = cli_is_interactive() ? cli_call(cli, "personal.files", NULL) : NULL;
    PARSED(personal_listing, list, result);
    AUTO_STRUCT(personal_request) answers = {0};
    EACH (file, list.files, list.count)
        if (file->named && file->state == FATE_WITHHELD)
            strv_add(confirm(file->source) ? &answers.approve : &answers.decline, file->source);
    if (answers.approve.count + answers.decline.count)
        json_decref(cli_call(cli, "personal.files", personal_request_write(&answers)));
    error_clear(&cli->error); /* making the branch will say what is wrong */
}

static int list(struct cli *cli)
{
    json_auto_t *result = cli_call(cli, "personal.files", NULL);
    if (result)
        output_list(cli->format, json_object_get(result, "files"),
                    COLUMNS({"state", "STATE"}, {"source", "FILE"}, {"path"}),
                    "No personal files. Name them under `personal` in config.yaml.");
    return !result;
}

static int answer(struct cli *cli, bool approved)
{
    AUTO_STRUCT(personal_request) answers = {0};
    EACH (word, cli->words.items, cli->words.count) {
        AUTO_FREE char *path = paths_absolute(*word);
        if (approved && !cli_flag(cli, "yes") && !(cli_is_interactive() && confirm(path)))
            return !error_set(&cli->error, "--yes approves it.", "%s is not approved", path);
        strv_add(approved ? &answers.approve : &answers.decline, path);
    }
    json_auto_t *result = cli_call(cli, "personal.files", personal_request_write(&answers));
    if (result)
        fputs(approved ? "Approved, for branches that are made from now on\n"
                       : "Revoked. Branches that exist keep their copies\n",
              stderr);
    return !result;
}

static int approve(struct cli *cli)
{
    return answer(cli, true);
}

static int revoke_approval(struct cli *cli)
{
    return answer(cli, false);
}

static const struct cli_option approve_options[] = {{"yes", NULL, "do not ask", 'y'}, {0}};

const struct cli_command cmd_personal[] = {
    {"personal list", "[OPTIONS]", "List your files that new branches get, and those withheld",
     list, cli_format_only, .is_default = true},
    {"personal approve", "FILE... [OPTIONS]", "Copy a personal file although it looks secret",
     approve, approve_options},
    {"personal revoke", "FILE...", "Take such an approval back", revoke_approval},
    {0}};
