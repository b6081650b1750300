/*
 * Files for a pane: dropped on the terminal, or on the clipboard. Text that names a host file may
 * have been written by a guest, so no file goes into a branch without a key pressed for just that.
 */
#include "ui/mux/internal.h"

#include "base/text.h"
#include "pane/dropped.h"
#include "ui/core/keyboard.h"
#include "ui/widgets/dialog.h"

#include <sys/stat.h>
#include <unistd.h>

struct pasting {
    struct app *app;
    int pane;
    struct key key; /* for the pane, if there turns out to be nothing to paste */
};

static void on_pasted(void *user, json_t *result, const struct error *error)
{
    AUTO_FREE struct pasting *pasting = user;
    struct window *window = window_find(mux_of(pasting->app), pasting->pane);
    PARSED(paste_result, done, result);
    size_t count = done.pasted.count;
    if (error)
        dialog_error(pasting->app, error);
    else if (count && window)
        app_say(pasting->app, ROLE_GOOD, "Pasted %zu file%s into %s", count, count > 1 ? "s" : "",
                window_place(window));
    else if (window)
        window_type(window, &(struct input_event){INPUT_KEY, .key = pasting->key});
    keyboard_release(pasting->app);
}

static void request_paste(struct app *app, struct paste_request args)
{
    struct pasting *pasting = mem_alloc(sizeof *pasting);
    *pasting = (struct pasting){app, args.pane, keyboard_last_key(app)};
    keyboard_hold(app);
    app_call(app, "pane.paste", paste_request_write(&args), on_pasted, pasting);
}

void paste_clipboard(struct window *window, bool for_agent)
{
    struct app *app = window->mux->view.app;
    const struct pane_listing *pane = window_pane(window);
    bool has_display = getenv("WAYLAND_DISPLAY") || getenv("DISPLAY");
    if (for_agent && !(has_display && pane->agent.name && pane->info.branch))
        window_type(window, &(struct input_event){INPUT_KEY, .key = keyboard_last_key(app)});
    else
        request_paste(app,
                      (struct paste_request){window->id, .clipboard = for_agent ? "image" : "any",
                                             strv_borrow((const char *const *)environ)});
}

struct drop {
    struct paste_request files;
    const char *text; /* that names them */
};
CODEC(drop, FLAT(files, paste_request), BYTES(text));

static void on_chosen(struct app *app, json_t *data, const char *choice)
{
    PARSED(drop, drop, data);
    struct window *window = window_find(mux_of(app), drop.files.pane);
    const char *text = drop.text;
    if (window && text_equal(choice, "copy"))
        request_paste(app, drop.files);
    else if (window)
        window_type(window, &(struct input_event){INPUT_PASTE, .paste = text,
                                                  .paste_length = strlen(text)});
}

/* The branch has files of its own in these, and they are the ones meant. */
static bool is_system_path(const char *path)
{
    EACH_OF (top, "/bin/", "/boot/", "/dev/", "/etc/", "/lib", "/opt/", "/proc/", "/sbin/", "/sys/",
             "/usr/", "/var/l")
        if (text_starts(path, *top))
            return true;
    return false;
}

static bool offer_files(struct window *window, const struct input_event *event)
{
    AUTO_STRV struct strv paths = {0};
    if (!window_pane(window)->info.branch ||
        !dropped_parse(event->paste, event->paste_length, &paths))
        return false;
    uint64_t size = 0;
    bool hidden = false;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        AUTO_FREE char *real = realpath(paths.items[i], NULL);
        if (!real || is_system_path(real) || stat(real, &status) < 0 || !S_ISREG(status.st_mode))
            return false;
        size += status.st_size;
        hidden |= strstr(real, "/.") != NULL;
        mem_replace(&paths.items[i], real); /* a symlink's name may lie */
    }
    AUTO_FREE char *text = mem_strndup(event->paste, event->paste_length);
    AUTO_FREE char *what = paths.count > 1 ? mem_printf("%zu files", paths.count)
                                           : mem_strdup(basename(paths.items[0]));
    AUTO_FREE char *label = mem_printf("copy %s into %s", what, window_place(window));
    AUTO_FREE char *aside =
        mem_printf("%s from %.*s", text_format_size(size).text,
                   (int)(basename(paths.items[0]) - paths.items[0]), paths.items[0]);
    struct picker *picker = dialog_pick(window->mux->view.app, "That names a file on the host",
                                        on_chosen, PACK(drop, {window->id, paths}, text));
    /* Keys live in hidden folders, several names go unread, and Enter often follows a paste. */
    for (int row = 0; row < 2; row++) {
        if (row == (hidden || paths.count > 1))
            picker_add(picker, "copy", label, aside);
        else
            picker_add(picker, "text", "paste the text as it is", "");
    }
    return true;
}

uint64_t paste_hash(const char *bytes, size_t length)
{
    AUTO_BUF struct buf printed = {0};
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)bytes[i] > ' ' && bytes[i] != 0x7f)
            buf_add_char(&printed, bytes[i]);
    return text_hash(buf_text(&printed), printed.length);
}

void paste_text(struct window *window, const struct input_event *event)
{
    bool from_a_pane = paste_hash(event->paste, event->paste_length) == window->mux->copied_hash;
    if (from_a_pane || !offer_files(window, event))
        window_type(window, event);
}
