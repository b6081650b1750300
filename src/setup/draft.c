#include "setup/draft.h"

#include "base/text.h"
#include "template/substitute.h"

#include <ctype.h>
#include <jansson.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-"

/* Any JSON string is one of YAML's too. */
static void add_scalar(struct buf *out, const char *text, const char *plain)
{
    bool is_plain =
        (isalnum((unsigned char)*text) || strspn(text, "./")) && !text[strspn(text, plain)];
    json_auto_t *string = json_string(text);
    AUTO_FREE char *quoted = is_plain ? NULL : json_dumps(string, JSON_ENCODE_ANY);
    buf_add_text(out, text_or(quoted, text));
}

static void add_command(struct buf *out, const char *command, const char *indent)
{
    if (!strchr(command, '\n')) {
        add_scalar(out, command, PLAIN " =()&'");
        buf_add_char(out, '\n');
        return;
    }
    buf_add_text(out, "|\n");
    AUTO_STRV struct strv lines = strv_pieces(command, "\n");
    EACH (line, lines.items, lines.count)
        buf_printf(out, "%s%s\n", indent, *line);
}

static void add_change_of_folder(struct buf *out, const char *folder)
{
    AUTO_FREE char *name =
        mem_printf("%s%.*s", *folder == '-' ? "./" : "", (int)strlen(folder) - 1, folder);
    buf_add_text(out, "cd ");
    if (name[strspn(name, PLAIN)])
        substitute_quote(out, name);
    else
        buf_add_text(out, name);
}

static void add_tools(struct buf *out, const struct survey *survey)
{
    buf_add_text(out, survey->tools.count ? "tools:\n" : "");
    EACH (tool, survey->tools.items, survey->tools.count) {
        buf_printf(out, "  - %s", tool->name);
        if (tool->value) {
            AUTO_FREE char *evidence = text_safe(tool->evidence, TEXT_ONE_LINE);
            buf_printf(out, ": {%s: ", tool->parameter);
            add_scalar(out, tool->value, PLAIN);
            buf_printf(out, "} # from %s", evidence);
        }
        buf_add_char(out, '\n');
    }
}

static void add_paths(struct buf *out, const struct survey *survey)
{
    AUTO_STRV struct strv paths = {0};
    EACH (part, survey->parts.items, survey->parts.count)
        if (part->rule->path && !strv_contains(&paths, part->rule->path))
            strv_add(&paths, part->rule->path);
    buf_add_text(out, paths.count ? "env:\n" : "");
    EACH (path, paths.items, paths.count) {
        buf_add_text(out, "  - {name: PATH, strategy: prepend, separator: \":\", value: ");
        add_scalar(out, *path, PLAIN);
        buf_add_text(out, "}\n");
    }
}

static void add_step(struct buf *out, const struct part *part, bool if_present)
{
    const struct setup_rule *rule = part->rule;
    AUTO_BUF struct buf script = {0};
    if (if_present && rule->program)
        buf_printf(&script, "command -v %s || exit 0%s", rule->program, *part->folder ? "\n" : "");
    if (*part->folder)
        add_change_of_folder(&script, part->folder);
    EACH (command, rule->run.items, rule->run.count)
        buf_printf(&script, "%s%s", script.length ? "\n" : "", *command);
    buf_add_text(out, "  - run: ");
    add_command(out, buf_text(&script), "      ");
    buf_add_text(out, "    files: [");
    EACH (file, rule->files.items, rule->files.count) {
        const char *between = !*part->folder || **file == '/' ? "" : "**/";
        AUTO_FREE char *pattern =
            mem_printf("%s%s%s", part->folder, between, *file + (*part->folder && **file == '/'));
        buf_add_text(out, file == rule->files.items ? "" : ", ");
        add_scalar(out, pattern, PLAIN);
    }
    buf_add_text(out, "]\n");
}

static void add_steps(struct buf *out, const struct survey *survey, bool if_present)
{
    size_t count = 0;
    EACH (part, survey->parts.items, survey->parts.count) {
        if (!part->rule->run.count)
            continue;
        buf_add_text(out, count++ ? "" : "setup:\n");
        add_step(out, part, if_present);
    }
}

/* Where a dev container has its own commands, only a program that they name is sure to be set up.
 */
static void add_test(struct buf *out, const struct survey *survey, const char *commands)
{
    AUTO_BUF struct buf command = {0};
    EACH (part, survey->parts.items, survey->parts.count) {
        if (!part->has_test || (commands && !strstr(commands, text_or(part->rule->program, ""))))
            continue;
        buf_add_text(&command, command.length ? " && " : "");
        if (*part->folder) {
            buf_add_char(&command, '(');
            add_change_of_folder(&command, part->folder);
            buf_add_text(&command, " && ");
        }
        buf_printf(&command, "%s%s", part->rule->test, *part->folder ? ")" : "");
    }
    if (command.length) {
        buf_add_text(out, "test: ");
        add_command(out, command.data, "  ");
    }
}

char *draft_write(const struct draft *draft, const struct survey *survey)
{
    struct buf out = {0};
    buf_printf(&out,
               "# This project's branches. After an edit, run `coppice setup` again.\nname: %s\n",
               draft->name);
    if (draft->devcontainer) {
        buf_add_text(&out,
                     draft->host ? "devcontainer:\n  host: true\n  file: " : "devcontainer: ");
        add_scalar(&out, draft->devcontainer, PLAIN);
        buf_add_char(&out, '\n');
    } else {
        buf_add_text(&out, "parent: " DRAFT_PARENT "\n");
        add_tools(&out, survey);
    }
    if (!draft->commands) {
        add_paths(&out, survey);
        add_steps(&out, survey, draft->devcontainer);
    }
    add_test(&out, survey, draft->commands);
    return buf_take(&out);
}
