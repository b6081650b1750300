/* `coppice __manual DIR`: coppice(1) and a page for each first word, from the entries. */
#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"

#include <ctype.h>

/* Prose, in which `quoted` words are bold. */
static void add_text(struct buf *out, const char *text)
{
    bool bold = false;
    if (*text == '.' || *text == '\'')
        buf_add_text(out, "\\&");
    for (; *text; text++) {
        bold ^= *text == '`';
        const char *form = *text == '`'    ? (bold ? "\\fB" : "\\fR")
                           : *text == '-'  ? "\\-"
                           : *text == '\\' ? "\\e"
                           : *text == '\'' ? "\\(aq"
                           : *text == '~'  ? "\\(ti"
                                           : NULL;
        buf_add(out, form ? form : text, form ? strlen(form) : 1);
    }
}

static void add_line(struct buf *out, const char *format, ...) PRINTF(2, 3);

static void add_line(struct buf *out, const char *format, ...)
{
    AUTO_BUF struct buf line = {0};
    BUF_ADD_FORMATTED(&line, format);
    buf_trim_end(&line);
    add_text(out, buf_text(&line));
    buf_add_char(out, '\n');
}

static void begin_page(struct buf *out, const char *name, const char *summary)
{
    AUTO_FREE char *title = mem_strdup(name);
    for (char *c = title; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    buf_printf(out,
               ".TH %s 1 \"\" \"Coppice " PACKAGE_VERSION "\" \"Coppice manual\"\n"
               ".nh\n.ad l\n.SH NAME\n",
               title);
    add_line(out, "%s - %s", name, summary);
}

static void add_options(struct buf *out, const struct cli_command *command)
{
    for (const struct cli_option *option = command->options; option && option->name; option++) {
        if (!option->help && !option->means)
            continue;
        AUTO_FREE char *letter = option->letter ? mem_printf("`-%c`, ", option->letter) : NULL;
        buf_add_text(out, ".TP\n");
        add_line(out, "%s`--%s` %s", text_or(letter, ""), option->name, text_or(option->value, ""));
        if (option->help)
            add_line(out, "%s", option->help);
        else
            add_line(out, "the same as `--%s`", option->means);
    }
}

static bool save_page(struct cli *cli, const char *name, const struct buf *page)
{
    AUTO_FREE char *path = mem_printf("%s/%s.1", cli_word(cli, 0), name);
    return file_replace(path, page->data, page->length, 0644, &cli->error);
}

static bool starts_with_word(const struct cli_command *command, const char *word)
{
    return *command->summary && text_starts(command->name, word) &&
           strchr(" ", command->name[strlen(word)]);
}

static bool write_command_page(struct cli *cli, const char *word)
{
    AUTO_BUF struct buf synopsis = {0};
    AUTO_BUF struct buf body = {0};
    AUTO_STRV struct strv members = {0};
    const struct cli_command *command, *alone = NULL;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        if (!starts_with_word(command, word))
            continue;
        buf_add_text(&synopsis, synopsis.length ? ".br\n" : "");
        add_line(&synopsis, "`coppice %s` %s", command->name, command->usage);
        buf_add_text(&body, ".SS ");
        add_line(&body, "coppice %s", command->name);
        add_line(&body, "%s.", command->summary);
        if (command->is_default)
            add_line(&body, "`coppice %s` alone does this.", word);
        add_options(&body, command);
        if (text_equal(command->name, word))
            alone = command;
        else
            strv_add(&members, command->name);
    }
    AUTO_FREE char *name = mem_printf("coppice-%s", word);
    AUTO_FREE char *listed = strv_join(&members, ", ");
    AUTO_BUF struct buf page = {0};
    begin_page(&page, name, alone ? alone->summary : listed);
    buf_printf(&page, ".SH SYNOPSIS\n%s.SH DESCRIPTION\n%s.SH SEE ALSO\n.BR coppice (1)\n",
               buf_text(&synopsis), buf_text(&body));
    return save_page(cli, name, &page);
}

static bool write_helper_page(struct cli *cli)
{
    AUTO_BUF struct buf page = {0};
    begin_page(&page, "git-remote-coppice", "git's way to a repository in a branch");
    buf_add_text(&page, ".SH DESCRIPTION\n");
    add_line(&page, "git runs this for a remote such as `coppice://BRANCH/~/REPOSITORY`, which "
                    "`coppice branch` adds to your checkout. `isx://` works the same way.");
    buf_add_text(&page, ".SH SEE ALSO\n.BR coppice (1),\n.BR gitremote\\-helpers (7)\n");
    return save_page(cli, "git-remote-coppice", &page);
}

static int run(struct cli *cli)
{
    AUTO_BUF struct buf page = {0};
    AUTO_STRV struct strv words = {0};
    begin_page(&page, "coppice", "a disposable Linux workstation for each coding agent");
    buf_add_text(&page, ".SH SYNOPSIS\n.B coppice\n.br\n.B coppice\nCOMMAND [OPTIONS]\n"
                        ".SH DESCRIPTION\n");
    add_line(&page, "A `branch` is a copy-on-write clone of a `template`, with its own init, root "
                    "and services, a copy of your git checkout, and none of your credentials. "
                    "Without a command, `coppice` opens the dashboard, where `?` lists the keys.");
    buf_add_text(&page, ".SH COMMANDS\nEach has a page by its first word, such as\n"
                        ".BR coppice\\-branch (1).\n");
    const struct cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        if (command->heading)
            buf_printf(&page, ".SS %s\n", command->heading);
        if (!*command->summary)
            continue;
        AUTO_FREE char *word = mem_strndup(command->name, strcspn(command->name, " "));
        if (!strv_contains(&words, word))
            strv_add(&words, word);
        buf_add_text(&page, ".TP\n");
        add_line(&page, "`%s` %s", command->name, command->usage);
        add_line(&page, "%s.", command->summary);
    }
    buf_add_text(&page, asset_text("src/cli/manual.roff"));
    bool ok = file_make_dirs(cli_word(cli, 0), 0755, &cli->error) && write_helper_page(cli);
    for (size_t i = 0; ok && i < words.count; i++)
        ok = write_command_page(cli, words.items[i]);
    return !ok || !save_page(cli, "coppice", &page);
}

const struct cli_command cmd_manual[] = {{"__manual", "DIR", "", run}, {0}};
