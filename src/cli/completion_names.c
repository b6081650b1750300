/* Names for completions. Most come from the listing that a user would run to see them. */
#include "cli/completion.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/proc.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/login.h"
#include "engine/hosts.h"
#include "template/library.h"

#define SERVICES "src/broker/services/"

/* The first row that fits is used. */
static const struct source {
    const char *word;
    const char *place;   /* if set, how the command and its option must start or end */
    const char *listing; /* a command line, in which BRANCH stands for the first argument */
    const char *field, *description;
    const char *same_as; /* instead of a listing */
    const char *only_if; /* a field that must be true */
} sources[] = {
    {"BRANCH", NULL, "list", "name", "status"},
    {"ID", NULL, "pane list", "id", "branch"},
    {"TASK", "mcp ", "mcp tasks", "id", "branch"},
    {"TASK", NULL, "task list", "task"},
    {"AGENT", NULL, "agent rules", "name"},
    {"LABEL", "rollback", "checkpoint BRANCH --list", "label"},
    {"TURN", NULL, "timeline BRANCH", "label", "time"},
    {"REF", "--action", "run BRANCH --list", "action", "label"},
    {"PORT", "port grant", .same_as = ""},
    {"PORT", "port ", "port list BRANCH", "port", "program"},
    {"HOST-PORT", "port revoke", "port list BRANCH", "host_port", "kind"},
    {"RULE", "net forget", "net rules BRANCH", "rule", "verdict"},
    {"REQUEST", "net ", "net parked BRANCH", "id", "host"},
    {"RULE", "net ", "net held BRANCH", "rule"},
    {"OTHER", .same_as = "BRANCH"},
    {"SOURCE", "--from", .same_as = "TEMPLATE|BRANCH"},
    {"SOURCE", .same_as = "FILE|BRANCH:"},
    {"DESTINATION", .same_as = "FILE|BRANCH:"},
    {"BRANCH:", NULL, "list", "name", "status"},
    {"NAME", "--agent", .same_as = "AGENT"},
    {"NAME", "restore", "list --saved", "name", "saved", .only_if = "restorable"},
    {"PATH", "accept", .same_as = "FILE"},
    {"KIND", "clean", .same_as = "downloads|checkouts|spares|logs|reviews|trash"},
    {"STATUS", "list", .same_as = "running|stopped|paused"},
};

static void offer_listed(struct completion *completion, const struct source *source)
{
    AUTO_STRV struct strv argv = STRV_OF(PROC_SELF);
    strv_split(&argv, source->listing, " ");
    for (size_t i = 0; i < argv.count; i++)
        if (text_equal(argv.items[i], "BRANCH"))
            mem_replace(&argv.items[i], text_or(completion->branch, ""));
    strv_add(&argv, "--format=json");
    if (!file_exists(completion->paths->data)) /* a Tab must not be what creates the store */
        return;
    struct proc_result result = {0};
    proc_run(&(struct proc_spec){strv_list(&argv)}, &result);
    json_auto_t *rows = json_loads(buf_text(&result.out), 0, NULL);
    proc_result_free(&result);
    EACH_ITEM (row, rows) {
        if (source->only_if && !record_bool(row, source->only_if))
            continue;
        const json_t *value = json_object_get(row, source->field);
        AUTO_BUF struct buf word = {0};
        if (json_is_integer(value))
            record_dump(value, 0, &word);
        else if (json_is_string(value))
            buf_printf(&word, "%s%s", json_string_value(value),
                       text_ends(source->word, ":") ? ":" : "");
        completion_offer(completion, word.data,
                         source->description ? record_text(row, source->description) : NULL);
    }
}

static void offer_definitions(struct completion *completion, enum definition_kind kind)
{
    AUTO_FREE char *folder = paths_absolute(".");
    AUTO_CATALOG struct catalog catalog = library_read(completion->paths, folder);
    AUTO_STRV struct strv names = {0};
    catalog_names(&catalog, kind, &names);
    for (size_t i = 0; i < names.count; i++)
        completion_offer(completion, names.items[i], NULL);
}

/* `host list` would wait for those that are offline. */
static void offer_hosts(struct completion *completion, bool with_local)
{
    AUTO_STRV struct strv names = {0};
    if (with_local)
        strv_add(&names, "local");
    hosts_names(completion->paths, &names);
    for (size_t i = 0; i < names.count; i++)
        completion_offer(completion, names.items[i], NULL);
}

static void offer_services(struct completion *completion, const char *suffix)
{
    for (const struct asset *asset = asset_table; asset->name; asset++) {
        const char *file = basename(asset->name);
        AUTO_FREE char *name = mem_printf("%.*s%s", (int)strcspn(file, "."), file, suffix);
        if (text_starts(asset->name, SERVICES))
            completion_offer(completion, name, NULL);
    }
    json_auto_t *logins = logins_load();
    EACH_ITEM (login, logins) {
        const char *kind = record_text(login, "kind");
        AUTO_FREE char *name = mem_printf("%s%s", text_or(kind, ""), suffix);
        if (kind && login_find(logins, NULL, kind) == login &&
            (!*suffix || record_text(login, "before")))
            completion_offer(completion, name, NULL);
    }
}

static void offer_one(struct completion *completion, const char *place, const char *word)
{
    if (text_equal(word, "FILE") || text_equal(word, "DIR"))
        strv_add(&completion->lines, text_equal(word, "DIR") ? COMPLETE_FOLDERS : COMPLETE_FILES);
    else if (text_equal(word, "TEMPLATE") || text_equal(word, "TOOL"))
        offer_definitions(completion,
                          text_equal(word, "TOOL") ? DEFINITION_TOOL : DEFINITION_TEMPLATE);
    else if (text_equal(word, "HOST"))
        offer_hosts(completion, !text_equal(place, "host remove"));
    else if (text_starts(word, "SERVICE"))
        offer_services(completion, strchr(word, '=') ? "=" : "");
    else if (word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")] == '\0')
        completion_offer(completion, word, NULL);
    for (const struct source *source = sources; source < sources + COUNT(sources); source++) {
        if (!text_equal(source->word, word) ||
            (source->place && !text_starts(place, source->place) &&
             !text_ends(place, source->place)))
            continue;
        if (source->listing)
            offer_listed(completion, source);
        else
            completion_offer_names(completion, place, source->same_as);
        return;
    }
}

void completion_offer_names(struct completion *completion, const char *command, const char *word)
{
    AUTO_STRV struct strv choices = strv_pieces(word, "|");
    for (size_t i = 0; i < choices.count; i++)
        offer_one(completion, command, choices.items[i]);
}
