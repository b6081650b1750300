#include "ui/widgets/pager.h"

#include "base/text.h"
#include "ui/widgets/dialog.h"

enum { TAB_STOP = 8, SIDE_STEP = 20 };

struct pager_line *pager_add(struct pager *pager, enum role role, const char *bytes, size_t length)
{
    struct buf text = {0};
    for (const char *end = bytes + length, *tab; bytes < end; bytes = tab + 1) {
        tab = memchr(bytes, '\t', end - bytes);
        text_add_safe(&text, bytes, (tab ? tab : end) - bytes, TEXT_ONE_LINE);
        if (!tab)
            break;
        buf_printf(&text, "%*s", TAB_STOP - (int)(text.length % TAB_STOP), "");
    }
    ARRAY_PUSH(pager->lines, pager->count) = (struct pager_line){buf_take(&text), role};
    return &pager->lines[pager->count - 1];
}

void pager_add_lines(struct pager *pager, enum role role, const char *text)
{
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        pager_add(pager, role, text, length);
    }
}

void pager_clear(struct pager *pager)
{
    while (pager->count)
        free(pager->lines[--pager->count].text);
}

static int last_top(const struct pager *pager)
{
    return MAX(0, (int)pager->count - MAX(pager->view.rows - 2, 1));
}

static void draw_pager_line(const struct pager *pager, const struct pager_line *line,
                            struct canvas canvas)
{
    AUTO_FREE char *key = mem_strndup(line->text, line->key_width);
    draw_text(canvas, -pager->shift, 0, line->role, line->text);
    draw_text(canvas, -pager->shift, 0, ROLE_KEY, key);
    const char *found = pager->sought ? strcasestr(line->text, pager->sought) : NULL;
    if (found) {
        AUTO_FREE char *before = mem_strndup(line->text, found - line->text);
        AUTO_FREE char *match = mem_strndup(found, strlen(pager->sought));
        draw_text(canvas, text_width(before) - pager->shift, 0, ROLE_MATCH, match);
    }
}

static void pager_draw(struct view *view, struct canvas canvas)
{
    struct pager *pager = (struct pager *)view;
    struct canvas box = draw_box(canvas, pager->title, true);
    pager->top = pager->follows ? last_top(pager) : MIN(pager->top, last_top(pager));
    int end = MIN(pager->top + box.rows, (int)pager->count);
    for (int i = pager->top; i < end; i++)
        draw_pager_line(pager, &pager->lines[i], draw_line(box, i - pager->top));
    AUTO_FREE char *position = mem_printf(" %d-%d of %zu ", pager->top + 1, end, pager->count);
    if (last_top(pager))
        draw_right(canvas, canvas.cols - 2, canvas.rows - 1, ROLE_MUTED, position);
}

static void pager_move(struct view *view, enum motion motion)
{
    struct pager *pager = (struct pager *)view;
    if (motion == MOTION_LEFT || motion == MOTION_RIGHT)
        pager->shift = MAX(0, pager->shift + (motion == MOTION_LEFT ? -SIDE_STEP : SIDE_STEP));
    pager->top = view_apply_motion(motion, pager->top, last_top(pager) + 1, view->rows - 2);
    pager->follows = pager->changed && pager->top == last_top(pager);
}

static void seek(struct pager *pager, int from, int step)
{
    for (int i = from; pager->sought && i >= 0 && i < (int)pager->count; i += step) {
        if (strcasestr(pager->lines[i].text, pager->sought)) {
            pager->top = i;
            pager->follows = false;
            return;
        }
    }
    app_say(pager->view.app, ROLE_WARNING, "No further match");
}

static void on_sought(struct app *app, json_t *data UNUSED, const char *text)
{
    struct pager *pager = (struct pager *)app_top(app);
    mem_replace(&pager->sought, *text ? text : NULL);
    if (*text)
        seek(pager, pager->top, 1);
}

static void search(struct view *view, int argument UNUSED)
{
    dialog_prompt(view->app, "Search", ((struct pager *)view)->sought, on_sought, NULL);
}

static void search_again(struct view *view, int step)
{
    seek((struct pager *)view, ((struct pager *)view)->top + step, step);
}

const struct context pager_context = {
    "pager", "Reading",
    (const struct action[]){{"search", "search the text", search, 0, ACTION_HINT},
                            {"next-match", "go to the next match", search_again, 1},
                            {"previous-match", "go to the previous match", search_again, -1},
                            {0}}};

static void pager_changed(struct view *view)
{
    struct pager *pager = (struct pager *)view;
    if (pager->changed)
        pager->changed(pager);
}

static void pager_free(struct view *view)
{
    struct pager *pager = (struct pager *)view;
    pager_clear(pager);
    free(pager->lines);
    free(pager->title);
    free(pager->sought);
}

struct pager *pager_open(struct app *app, const char *title)
{
    static const struct view_ops ops = {.draw = pager_draw,
                                        .keys = &pager_context,
                                        .back_first = true,
                                        .move = pager_move,
                                        .changed = pager_changed,
                                        .free = pager_free};
    struct pager *pager = view_push(app, &ops, sizeof *pager);
    pager->title = mem_strdup(title);
    return pager;
}
