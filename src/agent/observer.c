#include "agent/observer.h"

#include "agent/watch.h"
#include "base/loop.h"
#include "base/text.h"

/* Poll an idle agent often, so that no short turn is missed; a turn's end may be seen late. */
enum { RESTING_PACE_MS = 100, WORKING_PACE_MS = 400, RECONNECT_MS = 300, MOST_ROWS = 100 };

static bool is_blank(const struct cell *cell)
{
    return !cell->text[0] || text_equal(cell->text, " ") || text_equal(cell->text, "\u00a0");
}

static int row_length(const struct picture *picture, int row, int left, int right)
{
    while (right > left && is_blank(&picture->cells[(size_t)row * picture->cols + right - 1]))
        right--;
    return MAX(right - left, 0);
}

static char *bottom_text(const struct picture *picture, const struct region *region)
{
    struct buf text = {0};
    int left = MIN(region->left, picture->cols), top = region->top;
    int right = region->nested ? MIN(left + region->cols, picture->cols) : picture->cols;
    int end = region->hidden   ? 0
              : region->nested ? MIN(top + region->rows, picture->rows)
                               : picture->rows;
    while (end > top && !row_length(picture, end - 1, left, right))
        end--;
    for (int row = MAX(end - MOST_ROWS, top); row < end; row++) {
        const struct cell *cells = &picture->cells[(size_t)row * picture->cols + left];
        for (int col = 0, length = row_length(picture, row, left, right); col < length; col++)
            if (cells[col].width)
                buf_add_text(&text, is_blank(&cells[col]) ? " " : cells[col].text);
        buf_add_text(&text, row + 1 < end ? "\n" : "");
    }
    return buf_take(&text);
}

bool observer_read(struct observer *observer)
{
    const struct picture *picture = observer->client ? pane_client_picture(observer->client) : NULL;
    if (!picture || !picture->rows)
        return false;
    const struct region *region = &agent_of(observer->pane)->region;
    const char *title = region->nested ? region->title : picture->title;
    AUTO_FREE char *screen = bottom_text(picture, region);
    if (text_equal(screen, observer->screen) && text_equal(title, observer->title))
        return false;
    mem_replace(&observer->screen, screen);
    mem_replace(&observer->title, title);
    return true;
}

static void ask(uv_timer_t *timer);

static void on_updated(void *user)
{
    struct observer *observer = user;
    if (observer_read(observer))
        observer->on_change(observer);
    loop_soon(observer->pace, ask,
              agent_of(observer->pane)->track.state == AGENT_WORKING ? WORKING_PACE_MS
                                                                     : RESTING_PACE_MS);
}

static void on_alert(void *user, const char *text)
{
    struct observer *observer = user;
    /* The bell often follows a notification, and says less. */
    if (*text || !observer->notice)
        mem_replace(&observer->notice, text);
    observer->notice_ms = uv_now(observer->pane->panes->core->loop);
    observer->on_change(observer);
}

static void on_lost(void *user)
{
    struct observer *observer = user;
    pane_client_free(observer->client);
    observer->client = NULL;
    loop_soon(observer->pace, ask, RECONNECT_MS);
}

static void ask(uv_timer_t *timer)
{
    static const struct pane_client_events events = {
        .updated = on_updated, .alert = on_alert, .lost = on_lost};
    struct observer *observer = timer->data;
    const struct core *core = observer->pane->panes->core;
    if (!observer->client)
        observer->client =
            pane_client_open(core->loop, core->paths, observer->pane->id, &events, observer);
    if (observer->client)
        pane_client_next(observer->client);
    else
        loop_soon(timer, ask, RECONNECT_MS);
}

struct observer *observer_new(struct pane *pane, void (*on_change)(struct observer *observer))
{
    uv_loop_t *loop = pane->panes->core->loop;
    struct observer *observer = mem_alloc(sizeof *observer);
    *observer = (struct observer){pane, on_change, .pace = loop_timer(loop, observer),
                                  .alarm = loop_timer(loop, observer)};
    ask(observer->pace);
    return observer;
}

void observer_free(struct observer *observer)
{
    if (!observer)
        return;
    pane_client_free(observer->client);
    loop_drop(observer->pace);
    loop_drop(observer->alarm);
    free(observer->screen);
    free(observer->title);
    free(observer->notice);
    free(observer);
}

bool observer_types_pastes(const struct observer *observer)
{
    return observer && observer->client && pane_client_picture(observer->client)->plain_paste;
}

static void on_alarm(uv_timer_t *timer)
{
    struct observer *observer = timer->data;
    observer->on_change(observer);
}

void observer_wake(struct observer *observer, uint64_t ms)
{
    if (ms)
        uv_timer_start(observer->alarm, on_alarm, ms, 0);
    else
        uv_timer_stop(observer->alarm);
}
