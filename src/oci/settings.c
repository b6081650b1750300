#include "oci/settings.h"

#include "base/record.h"
#include "base/text.h"

#include <ctype.h>

#define WORKSPACE "${containerWorkspaceFolder"
#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* The kernel starts no program whose variables are much larger. */
enum { VALUE_LIMIT = 64 << 10, VARIABLES_LIMIT = 512 << 10, MOST_ENTRIES = 999, MOST_NOTES = 10 };

static struct buf *add_file(struct image_settings *settings, const char *path, mode_t mode)
{
    ARRAY_PUSH(settings->files, settings->count) = (struct image_setting){mem_strdup(path), mode};
    return &settings->files[settings->count - 1].content;
}

static void add_quoted(struct buf *script, const char *text, size_t length)
{
    buf_add_char(script, '\'');
    for (size_t i = 0; i < length; i++)
        buf_add(script, text[i] == '\'' ? "'\\''" : text + i, text[i] == '\'' ? 4 : 1);
    buf_add_char(script, '\'');
}

/* Fills in the specification's ${...}, but for the workspace, which only a branch knows. */
static char *substitute(const char *text, const json_t *variables)
{
    AUTO_BUF struct buf out = {0};
    for (const char *start, *end;
         out.length <= VALUE_LIMIT && (start = strstr(text, "${")) && (end = strchr(start, '}'));
         text = end + 1) {
        buf_add(&out, text, start - text);
        AUTO_FREE char *inside = mem_strndup(start + 2, end - start - 2);
        char *fallback = inside;
        const char *kind = strsep(&fallback, ":"), *name = strsep(&fallback, ":");
        if (name && text_equal(kind, "containerEnv"))
            buf_add_text(&out, record_text_or(variables, name, text_or(fallback, "")));
        else if (name && (text_equal(kind, "localEnv") || text_equal(kind, "env")))
            buf_add_text(&out, text_or(fallback, ""));
        else if (text_equal(kind, "devcontainerId"))
            buf_add_text(&out, "coppice");
        else
            buf_add(&out, start, end + 1 - start);
    }
    buf_add_text(&out, text);
    return buf_take(&out);
}

static bool is_name(const char *name)
{
    const char *c = name;
    while (isalnum((unsigned char)*c) || *c == '_')
        c++;
    return *name && !*c && !isdigit((unsigned char)*name);
}

static void leave_out(struct image_settings *settings, const char *name, const char *reason)
{
    if (settings->notes.count < MOST_NOTES)
        strv_printf(&settings->notes, "the image's variable %.100s is left out: %s", name, reason);
}

static void set_variable(struct image_settings *settings, json_t *variables, const char *name,
                         const char *value)
{
    /* These describe one user, terminal or container, and a branch has its own. */
    struct strv own = strv_borrow(LIST("HOME", "USER", "LOGNAME", "SHELL", "HOSTNAME", "TERM",
                                       "PWD", "XDG_RUNTIME_DIR", "container"));
    if (!value)
        json_object_del(variables, name);
    else if (strlen(value) > VALUE_LIMIT)
        leave_out(settings, name, "it is too long");
    else if (strstr(value, WORKSPACE) || strstr(value, "${localWorkspaceFolder"))
        leave_out(settings, name, "it names the workspace, which a template does not know");
    else if (*name && !strchr(name, '=') && !strv_contains(&own, name) &&
             !text_equal(value, IMAGE_BUILD_BUNDLE))
        json_object_set_new(variables, name, json_string(value));
}

/* Each of the two keys sees the variables as they were before any of its own. */
static void add_labelled(struct image_settings *settings, json_t *variables, const json_t *entries,
                         const char *key)
{
    json_auto_t *before = json_copy(variables);
    EACH_ITEM (entry, entries) {
        EACH_MEMBER (name, value, json_object_get(entry, key)) {
            AUTO_FREE char *text =
                json_is_string(value) ? substitute(json_string_value(value), before) : NULL;
            set_variable(settings, variables, name, text);
        }
    }
}

/* An image may leave out folders that its own programs have no need of. */
static void complete_path(json_t *variables)
{
    AUTO_STRV struct strv folders = strv_pieces(record_text_or(variables, "PATH", ""), ":");
    AUTO_STRV struct strv usual = strv_pieces(USUAL_PATH, ":");
    EACH (folder, usual.items, usual.count)
        if (!strv_contains(&folders, *folder))
            strv_add(&folders, *folder);
    AUTO_FREE char *path = strv_join(&folders, ":");
    json_object_set_new(variables, "PATH", json_string(path));
}

/* /etc/profile resets PATH. Any other variable that is set by then was meant to be. */
static void write_variables(struct image_settings *settings, json_t *variables)
{
    struct buf list = {0}, script = {0};
    EACH_MEMBER (name, member, variables) {
        const char *value = json_string_value(member);
        bool is_path = text_equal(name, "PATH");
        if (!is_path && list.length + strlen(name) + strlen(value) > VARIABLES_LIMIT) {
            leave_out(settings, name, "there are too many");
            continue;
        }
        buf_printf(&list, "%s=%s%c", name, value, '\0');
        if (!is_name(name))
            continue;
        if (!is_path)
            buf_printf(&script, "[ \"${%s+set}\" ] || ", name);
        buf_printf(&script, "export %s=", name);
        add_quoted(&script, value, strlen(value));
        buf_add_char(&script, '\n');
    }
    *add_file(settings, IMAGE_VARIABLES, 0644) = list;
    *add_file(settings, "/etc/profile.d/00-coppice-image.sh", 0644) = script;
}

/* As one word, with the workspace from the script's variables. */
static void add_word(struct buf *script, const char *written, const json_t *variables)
{
    AUTO_FREE char *word = substitute(written, variables);
    const char *text = word;
    for (const char *at; (at = strstr(text, WORKSPACE));) {
        const char *rest = at + strlen(WORKSPACE);
        bool base = text_starts(rest, "Basename}"), known = base || *rest == '}';
        add_quoted(script, text, (known ? at : rest) - text);
        buf_add_text(script, base ? "\"${PWD##*/}\"" : known ? "\"$PWD\"" : "");
        text = known ? strchr(rest, '}') + 1 : rest;
    }
    add_quoted(script, text, strlen(text));
    buf_add_char(script, ' ');
}

/* Text is for a shell, and a list is a program with its arguments. False if it is neither. */
static bool add_command(struct buf *script, const json_t *command, const json_t *variables)
{
    if (json_string_length(command)) {
        buf_add_text(script, "/bin/sh -c ");
        add_word(script, json_string_value(command), variables);
    }
    EACH_ITEM (word, command)
        add_word(script, text_or(json_string_value(word), ""), variables);
    return json_string_length(command) || json_array_size(command);
}

/* The members of an object run at the same time, and all must succeed. */
static void add_script(struct image_settings *settings, const char *path, const json_t *command,
                       const json_t *variables)
{
    AUTO_BUF struct buf body = {0};
    add_command(&body, command, variables);
    size_t parallel = 0;
    EACH_MEMBER (name, member, (json_t *)command)
        if (add_command(&body, member, variables))
            buf_printf(&body, "&\njob%zu=$!\n", parallel++);
    for (size_t i = 0; i < parallel; i++)
        buf_printf(&body, "wait $job%zu || status=$?\n", i);
    if (body.length)
        buf_printf(add_file(settings, path, 0755), "#!/bin/sh\n%s%s\n", body.data,
                   parallel ? "exit ${status:-0}" : "");
}

static void write_commands(struct image_settings *settings, const json_t *entries,
                           const json_t *variables)
{
    static const struct {
        const char *key, *stem;
    } hooks[] = {
        {"onCreateCommand", "setup.d/1-on-create"},
        {"updateContentCommand", "setup.d/2-update-content"},
        {"postCreateCommand", "setup.d/3-post-create"},
        {"postStartCommand", "start.d/post-start"},
        {"entrypoint", "entrypoint.d/entrypoint"},
    };
    for (size_t i = 0; i < MIN(json_array_size(entries), MOST_ENTRIES); i++)
        for (size_t k = 0; k < COUNT(hooks); k++) {
            AUTO_FREE char *path = mem_printf("/etc/coppice/%s-%03zu", hooks[k].stem, i + 1);
            add_script(settings, path, json_object_get(json_array_get(entries, i), hooks[k].key),
                       variables);
        }
}

/* The label is a list with an entry for each feature and configuration, or one such entry. */
static json_t *read_label(struct image_settings *settings, const json_t *inner)
{
    const char *label = record_text(json_object_get(inner, "Labels"), "devcontainer.metadata");
    json_t *entries = label ? json_loads(label, 0, NULL) : NULL;
    if (label && !entries)
        strv_add(&settings->notes,
                 "the image's devcontainer.metadata is not JSON, so it is ignored");
    return json_is_object(entries) ? json_pack("[o]", entries) : entries;
}

/* Whom a dev container's commands expect to be, unless its own file says. */
static void write_user(struct image_settings *settings, const json_t *inner, const json_t *entries)
{
    const char *user = record_text_or(inner, "User", "");
    EACH_OF (key, "containerUser", "remoteUser") {
        EACH_ITEM (entry, entries)
            user = record_text_or(entry, *key, user);
    }
    buf_printf(add_file(settings, "/etc/coppice/image.user", 0644), "%.100s\n",
               *user ? user : "root");
}

void image_settings_make(struct image_settings *settings, const json_t *config)
{
    *settings = (struct image_settings){0};
    const json_t *inner = json_object_get(config, "config");
    json_auto_t *entries = read_label(settings, inner);
    json_auto_t *variables = json_object();
    EACH_ITEM (item, json_object_get(inner, "Env")) {
        const char *entry = text_or(json_string_value(item), ""), *equals = strchrnul(entry, '=');
        AUTO_FREE char *name = mem_strndup(entry, equals - entry);
        set_variable(settings, variables, name, *equals ? equals + 1 : NULL);
    }
    complete_path(variables);
    add_labelled(settings, variables, entries, "containerEnv");
    add_labelled(settings, variables, entries, "remoteEnv");
    complete_path(variables);
    write_variables(settings, variables);
    write_commands(settings, entries, variables);
    write_user(settings, inner, entries);
}

void image_settings_free(struct image_settings *settings)
{
    EACH (file, settings->files, settings->count) {
        free(file->path);
        buf_free(&file->content);
    }
    free(settings->files);
    strv_free(&settings->notes);
}
