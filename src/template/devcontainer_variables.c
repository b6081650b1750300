/* Reads single values of a devcontainer.json, and fills in the specification's variables. */
#include "base/text.h"
#include "template/devcontainer_reader.h"
#include "template/substitute.h"
#include "template/tidy.h"

enum { LONGEST_VARIABLE = 1024, MOST_LOCAL_NAMES = 100 };

struct expansion {
    struct reader *reader;
    const struct yaml_node *at;
    enum reader_use use;
    struct buf out, literal; /* the second still has to be added, in quotes for a word */
};

static bool is_word(const struct expansion *own)
{
    return own->use == USE_GUEST_WORD || own->use == USE_HOST_WORD;
}

static void flush(struct expansion *own)
{
    if (!is_word(own))
        buf_add_text(&own->out, buf_text(&own->literal));
    else if (own->literal.length)
        substitute_quote(&own->out, own->literal.data);
    buf_truncate(&own->literal, 0);
}

static void add_reference(struct expansion *own, const char *prefix, const char *name,
                          const char *fallback)
{
    flush(own);
    buf_printf(&own->out, "\"${%s%s-", prefix, name);
    for (; *fallback; fallback++)
        buf_printf(&own->out, "%s%c", strchr("\"$`\\", *fallback) ? "\\" : "", *fallback);
    buf_add_text(&own->out, "}\"");
}

static void ask_for(struct expansion *own, const char *name)
{
    struct reader *reader = own->reader;
    struct strv *names = &reader->project->local_names;
    if (strv_contains(names, name))
        return;
    if (names->count == MOST_LOCAL_NAMES) {
        diagnostics_error(reader->found, own->at, NULL, "more than %d of your variables",
                          MOST_LOCAL_NAMES);
        return;
    }
    strv_add(names, name);
    project_request(reader->definition, APPROVAL_CREDENTIALS, own->at,
                    "gives branches the value of your variable %s", name);
}

static void add_local(struct expansion *own, const char *name, const char *fallback)
{
    AUTO_FREE char *what = mem_printf("${localEnv:%.80s}", name);
    if (own->use == USE_HOST_WORD) {
        add_reference(own, "", name, fallback);
    } else if (own->use == USE_HOST_PATH && text_equal(name, "HOME")) {
        buf_add_char(&own->literal, '~');
    } else if (own->use == USE_GUEST_WORD && reader_may_use_host(own->reader, own->at, what)) {
        add_reference(own, READER_LOCAL_PREFIX, name, fallback);
        ask_for(own, name);
    } else {
        /* Files put that one beside HOME for Windows' sake, and expect it to be empty here. */
        if (own->use != USE_GUEST_WORD && !text_equal(name, "USERPROFILE"))
            diagnostics_warn(own->reader->found, own->at, NULL,
                             "%s has no effect here, and stands for \"%.80s\"", what, fallback);
        buf_add_text(&own->literal, fallback);
    }
}

/* For "SCOPE:NAME" and "SCOPE:NAME:DEFAULT". */
static bool add_from_environment(struct expansion *own, const char *variable)
{
    bool local = text_starts(variable, "localEnv:") || text_starts(variable, "env:");
    if (!local && !(text_starts(variable, "containerEnv:") && own->use == USE_GUEST_WORD))
        return false;
    const char *start = strchr(variable, ':') + 1, *end = strchrnul(start, ':');
    AUTO_FREE char *name = mem_strndup(start, end - start);
    const char *fallback = end + (*end == ':');
    if (!*name || tidy_variable(&name))
        buf_add_text(&own->literal, fallback);
    else if (local)
        add_local(own, name, fallback);
    else
        add_reference(own, "", name, fallback);
    return true;
}

/* A branch is the host of the containers in it, so there the local folder is its checkout. */
static bool add_variable(struct expansion *own, const char *variable)
{
    const struct project *project = own->reader->project;
    const char *root = own->reader->definition->root;

    const char *workspace = text_or(project->workspace, project->checkout);
    const char *const known[][2] = {
        {"localWorkspaceFolder", own->use == USE_HOST_PATH   ? "."
                                 : own->use == USE_HOST_WORD ? root
                                                             : project->checkout},
        {"localWorkspaceFolderBasename", basename(project->checkout)},
        {"containerWorkspaceFolder", workspace},
        {"containerWorkspaceFolderBasename", basename(workspace)},
        {"devcontainerId", own->reader->id.hex + 12},
    };
    for (size_t i = 0; i < COUNT(known); i++) {
        if (text_equal(variable, known[i][0])) {
            buf_add_text(&own->literal, known[i][1]);
            return true;
        }
    }
    return add_from_environment(own, variable);
}

char *reader_expand(struct reader *reader, const struct yaml_node *at, const char *text,
                    enum reader_use use)
{
    struct expansion own = {reader, at, use};
    while (*text) {
        const char *end =
            text_starts(text, "${") ? memchr(text, '}', strnlen(text, LONGEST_VARIABLE)) : NULL;
        AUTO_FREE char *variable = end ? mem_strndup(text + 2, end - text - 2) : NULL;
        if (variable && add_variable(&own, variable))
            text = end + 1;
        else
            buf_add_char(&own.literal, *text++);
    }
    flush(&own);
    buf_free(&own.literal);
    if (is_word(&own) && !own.out.length)
        substitute_quote(&own.out, "");
    return buf_take(&own.out);
}

bool reader_is_bare_local(const char *text)
{
    if (!text_starts(text, "${localEnv:") && !text_starts(text, "${env:"))
        return false;
    const char *name = strchr(text, ':') + 1;
    return text_equal(name + strcspn(name, ":}"), "}");
}

bool reader_has(struct reader *reader, const struct yaml_node *node, enum yaml_kind kind)
{
    static const char *const names[] = {
        [YAML_SCALAR] = "text", [YAML_LIST] = "an array", [YAML_MAP] = "an object"};
    return !yaml_is_absent(node) &&
           (node->kind == kind ||
            diagnostics_error(reader->found, node, NULL, "expected %s", names[kind]));
}

char *reader_text(struct reader *reader, const struct yaml_node *node, enum reader_use use)
{
    return reader_has(reader, node, YAML_SCALAR) && *node->text
               ? reader_expand(reader, node, node->text, use)
               : NULL;
}

bool reader_may_use_host(struct reader *reader, const struct yaml_node *at, const char *what)
{
    reader->project->asks_host = true;
    if (!reader->tpl->devcontainer.host)
        diagnostics_warn(reader->found, at, READER_HOST_REMEDY,
                         "%s has no effect, as it would use your machine", what);
    return reader->tpl->devcontainer.host;
}
