#include "access/editor.h"

#include "access/ssh_config.h"
#include "base/file.h"
#include "base/proc.h"
#include "base/record.h"
#include "base/text.h"
#include "link/protocol.h"

enum { FORMAT = 1 };
enum { VSCODE, ZED, GATEWAY };

const struct editor editors[] = {
    [VSCODE] = {"vscode", "VS Code", LIST("code", "code-insiders", "codium"), "vscode"},
    [ZED] = {"zed", "Zed", LIST("zeditor", "zed"), "zed"},
    [GATEWAY] = {"gateway", "JetBrains Gateway", LIST("gateway", "jetbrains-gateway"),
                 "jetbrains-gateway"},
    {0},
};

const struct editor *editor_find(const char *name)
{
    for (const struct editor *editor = editors; editor->name; editor++)
        if (text_equal(editor->name, name) || text_equal(editor->programs[0], name))
            return editor;
    return NULL;
}

/* The zed in sbin is ZFS's event daemon. */
static char *find_program(const struct editor *editor)
{
    for (const char *const *name = editor->programs; *name; name++) {
        char *path = file_find_program(*name);
        if (path && !strstr(path, "/sbin/"))
            return path;
        free(path);
    }
    return NULL;
}

/* A Flatpak, or JetBrains Toolbox, may put nothing on PATH. */
static bool opens_links(const struct editor *editor)
{
    AUTO_FREE char *type = mem_printf("x-scheme-handler/%s", editor->scheme);
    struct proc_result result = {0};
    bool handled =
        proc_run(&(struct proc_spec){LIST("xdg-mime", "query", "default", type)}, &result) &&
        strstr(buf_text(&result.out), ".desktop");
    proc_result_free(&result);
    return handled;
}

bool editor_is_installed(const struct editor *editor, struct error *error)
{
    AUTO_FREE char *program = find_program(editor);
    return program || opens_links(editor) ||
           error_set(error, "Install it, or connect any editor to BRANCH" SSH_SUFFIX " over ssh.",
                     "%s is not on PATH as %s, and nothing opens %s:// links", editor->title,
                     editor->programs[0], editor->scheme);
}

static char *encode(const char *text, const char *kept)
{
    struct buf out = {0};
    text_add_escaped(&out, text, kept);
    return buf_take(&out);
}

static char *link_with(const char *prefix, const struct editor_target *target)
{
    AUTO_FREE char *path = encode(target->folder, "/");
    return mem_printf("%s%s" SSH_SUFFIX "%s", prefix, target->branch, path);
}

char *editor_link(const struct editor *editor, const struct editor_target *target)
{
    if (editor == &editors[VSCODE])
        return link_with("vscode://vscode-remote/ssh-remote+", target);
    if (editor == &editors[ZED])
        return link_with("zed://ssh/", target);
    AUTO_FREE char *path = encode(target->folder, "");
    AUTO_FREE char *ide = encode(text_or(target->ide_path, ""), "");
    return mem_printf("jetbrains-gateway://connect#type=ssh&deploy=false&host=%s" SSH_SUFFIX
                      "&port=22&user=" GUEST_USER "&projectPath=%s%s%s",
                      target->branch, path, *ide ? "&idePath=" : "", ide);
}

bool editor_launch(const struct editor *editor, const struct editor_target *target, uv_loop_t *loop,
                   struct error *error)
{
    AUTO_FREE char *program = find_program(editor);
    bool vscode = program && editor == &editors[VSCODE];
    AUTO_FREE char *address = vscode ? link_with("vscode-remote://ssh-remote+", target)
                              : program && editor == &editors[ZED] ? link_with("ssh://", target)
                                                                   : editor_link(editor, target);
    const char *const *argv = vscode ? LIST(program, "--folder-uri", address)
                                     : LIST(text_or(program, "xdg-open"), address);
    return proc_detach(loop, &(struct proc_spec){argv}, NULL, error);
}

bool editor_warning_accepted(const struct paths *paths)
{
    AUTO_FREE char *path = ssh_config_path(paths, "editors.json");
    json_auto_t *record = record_load(path, FORMAT, NULL);
    return record_bool(record, "warning_accepted");
}

bool editor_accept_warning(const struct paths *paths, struct error *error)
{
    AUTO_FREE char *folder = ssh_config_path(paths, "");
    AUTO_FREE char *path = ssh_config_path(paths, "editors.json");
    json_auto_t *record = json_pack("{sb}", "warning_accepted", true);
    return file_make_dirs(folder, 0700, error) && record_save(path, FORMAT, record, error);
}
