/* Copy mode's keys, and getting text and links out of a pane. The pane process does the moving. */
#include "ui/mux/internal.h"

#include "base/text.h"
#include "ui/core/desktop.h"
#include "ui/widgets/dialog.h"

/* A viewport command with its column and row, each from -2 to 2, as an action's argument. */
#define GO(command, col, row) (VIEWPORT_##command * 25 + ((col) + 2) * 5 + (row) + 2)

static void go(struct view *view, int packed)
{
    struct window *window = window_in_front(view->app);
    if (window)
        window_viewport(window, packed / 25, packed / 5 % 5 - 2, packed % 5 - 2, NULL);
}

void copy_begin(struct view *view, int pages_up)
{
    go(view, GO(COPY_MODE, 0, 0));
    if (pages_up)
        go(view, GO(PAGE, 0, -2));
}

static void on_selection(void *user, const char *text)
{
    struct mux *mux = user;
    if (!text || !*text)
        return;
    mem_replace(&mux->yanked, text);
    mux->copied_hash = paste_hash(text, strlen(text));
    desktop_copy(mux->view.app, text, strlen(text));
    app_say(mux->view.app, ROLE_GOOD, "Copied %s", text_format_size(strlen(text)).text);
}

void copy_selection(struct window *window, bool then_leave)
{
    if (window->client)
        pane_client_ask(window->client, PANE_ASK_SELECTION, on_selection, window->mux);
    if (then_leave)
        window_viewport(window, VIEWPORT_LEAVE, 0, 0, NULL);
}

static void copy_and_leave(struct view *view, int argument UNUSED)
{
    copy_selection(window_in_front(view->app), true);
}

/* Only what the user copied: a guest's OSC 52 must not be one key away from a host shell. */
void copy_paste(struct view *view, int argument UNUSED)
{
    struct window *window = window_in_front(view->app);
    const char *text = mux_of(view->app)->yanked;
    if (window && text)
        window_type(window, &(struct input_event){INPUT_PASTE, .paste = text,
                                                  .paste_length = strlen(text)});
    else
        app_say(view->app, ROLE_WARNING, "Nothing has been copied here yet");
}

static void on_sought(struct app *app, json_t *direction, const char *text)
{
    struct window *window = window_in_front(app);
    if (window && window->copying && *text)
        window_viewport(window, VIEWPORT_SEARCH, 0, (int)json_integer_value(direction), text);
}

static void search(struct view *view, int direction)
{
    dialog_prompt(view->app, direction < 0 ? "Search up" : "Search down", NULL, on_sought,
                  json_integer(direction));
}

static void open_link(struct app *app, json_t *data UNUSED, const char *url)
{
    desktop_open(app, url);
}

static void copy_link(struct app *app, json_t *data UNUSED, const char *url)
{
    on_selection(mux_of(app), url);
}

static void on_links(void *user, const char *text)
{
    struct app *app = user;
    if (text && !*text)
        app_say(app, ROLE_WARNING, "There are no links in this pane");
    if (!text || !*text)
        return;
    struct picker *picker = dialog_pick(app, "Open a link", open_link, NULL);
    picker_alternate(picker, "copy", copy_link);
    AUTO_FREE char *lines = mem_strdup(text);
    char *rest = lines;
    for (char *label; (label = strsep(&rest, "\n")) && *label;) {
        const char *url = strsep(&label, "\t");
        picker_add(picker, url, url, label);
    }
}

void copy_list_links(struct view *view, int argument UNUSED)
{
    const struct window *window = window_in_front(view->app);
    if (window && window->client)
        pane_client_ask(window->client, PANE_ASK_LINKS, on_links, view->app);
}

static const struct action copy_actions[] = {
    {"leave", "leave copy mode", go, GO(LEAVE, 0, 0)},
    {"copy", "copy the selection and leave", copy_and_leave},
    {"select", "start or drop a selection", go, GO(SELECT, 0, 0)},
    {"select-lines", "select whole lines", go, GO(SELECT_LINES, 0, 0)},
    {"select-block", "select a rectangle", go, GO(SELECT_BLOCK, 0, 0)},
    {"select-none", "drop the selection", go, GO(SELECT_NONE, 0, 0)},
    {"other-end", "to the selection's other end", go, GO(SELECT_OTHER_END, 0, 0)},
    {"search-down", "search downward", search, 1},
    {"search-up", "search upward", search, -1},
    {"search-again", "the next match", go, GO(SEARCH_AGAIN, 0, 1)},
    {"search-back", "the previous match", go, GO(SEARCH_AGAIN, 0, -1)},
    {"left", "one character left", go, GO(MOVE, -1, 0)},
    {"right", "one character right", go, GO(MOVE, 1, 0)},
    {"up", "one line up", go, GO(MOVE, 0, -1)},
    {"down", "one line down", go, GO(MOVE, 0, 1)},
    {"word-next", "to the next word", go, GO(WORD_NEXT, 0, 0)},
    {"word-end", "to the word's end", go, GO(WORD_END, 0, 0)},
    {"word-previous", "to the previous word", go, GO(WORD_PREVIOUS, 0, 0)},
    {"line-start", "to the line's start", go, GO(LINE_START, 0, 0)},
    {"first-word", "to the line's first word", go, GO(LINE_FIRST_WORD, 0, 0)},
    {"line-end", "to the line's end", go, GO(LINE_END, 0, 0)},
    {"paragraph-up", "to the previous blank line", go, GO(PARAGRAPH, 0, -1)},
    {"paragraph-down", "to the next blank line", go, GO(PARAGRAPH, 0, 1)},
    {"screen-top", "to the top row", go, GO(SCREEN_LINE, 0, -1)},
    {"screen-middle", "to the middle row", go, GO(SCREEN_LINE, 0, 0)},
    {"screen-bottom", "to the bottom row", go, GO(SCREEN_LINE, 0, 1)},
    {"scroll-up", "scroll one line up", go, GO(SCROLL, 0, -1)},
    {"scroll-down", "scroll one line down", go, GO(SCROLL, 0, 1)},
    {"half-up", "half a page up", go, GO(PAGE, 0, -1)},
    {"half-down", "half a page down", go, GO(PAGE, 0, 1)},
    {"page-up", "one page up", go, GO(PAGE, 0, -2)},
    {"page-down", "one page down", go, GO(PAGE, 0, 2)},
    {"top", "to the start of the history", go, GO(TOP, 0, 0)},
    {"bottom", "to the end", go, GO(BOTTOM, 0, 0)},
    {0},
};

const struct context copy_context = {"copy", "Copy mode", copy_actions};
const struct context copy_vi_context = {"copy-vi", "Copy mode, with vi's keys", copy_actions};
const struct context copy_emacs_context = {"copy-emacs", "Copy mode, with Emacs's keys",
                                           copy_actions};
