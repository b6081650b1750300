#include "ui/network/network.h"

#include "base/loop.h"
#include "base/text.h"
#include "broker/common/usage_text.h"
#include "ui/network/parked.h"
#include "ui/widgets/dialog.h"

#include <time.h>

enum { POLL_MS = 400, KEPT_ENTRIES = 1000, WIDE = 110 };
enum decision { ALLOW_ONCE, ALLOW_BRANCH, ALLOW_TEMPLATE, DENY };

struct network_view {
    struct view view;
    char *branch, *search;
    struct network_result latest; /* for what is held, and where the log has got to */
    json_t *entries;
    /* By name, not by row: the branch adds to the list, and must not move a host under the key. */
    char *selected;
    int held_top, scrolled_back;
    uv_timer_t *timer;
    bool asking, restart;
};

static const char *held_rule(const struct network_view *network, size_t index)
{
    return index < network->latest.held_count ? network->latest.held[index].rule : NULL;
}

static int selected_row(const struct network_view *network)
{
    for (size_t i = 0; i < network->latest.held_count; i++)
        if (text_equal(held_rule(network, i), network->selected))
            return (int)i;
    return -1;
}

static void on_log(void *user, json_t *result, const struct error *error)
{
    struct network_view *network = user;
    network->asking = false;
    if (error || network->restart)
        return;
    if (!network->latest.entries)
        json_array_clear(network->entries);
    network_result_free(&network->latest);
    network->latest = network_result_read(result);
    json_t *fresh = network->latest.entries;
    json_array_extend(network->entries, fresh);
    network->scrolled_back += network->scrolled_back ? (int)json_array_size(fresh) : 0;
    while (json_array_size(network->entries) > KEPT_ENTRIES)
        json_array_remove(network->entries, 0);
    if (!network->selected)
        mem_replace(&network->selected, held_rule(network, 0));
}

static void ask(uv_timer_t *timer)
{
    struct network_view *network = timer->data;
    if (network->asking || !view_is_on_top(&network->view))
        return;
    if (network->restart) {
        json_decref(network->latest.entries);
        network->latest.entries = NULL;
        network->latest.cursor = (struct log_cursor){0};
    }
    network->restart = false;
    network->asking = true;
    app_call(network->view.app, "net.log",
             PACK(log_request, network->branch, network->search, .cursor = network->latest.cursor),
             on_log, network);
}

static void draw_held(struct network_view *network, struct canvas canvas)
{
    int count = (int)network->latest.held_count, current = selected_row(network);
    AUTO_FREE char *title = mem_printf("Held for %s", network->branch);
    struct canvas box = draw_box(canvas, title, true);
    network->held_top = draw_scroll_to(network->held_top, MAX(current, 0), count, box.rows);
    for (int i = network->held_top; i < MIN(count, network->held_top + box.rows); i++) {
        struct canvas line = draw_line(box, i - network->held_top);
        int64_t tries = network->latest.held[i].count;
        AUTO_FREE char *aside = mem_printf("%d %s", (int)tries, tries == 1 ? "try" : "tries");
        if (i == current)
            line = draw_backdrop(line, ROLE_CURRENT);
        /* The end of a name says who owns it, so a long one loses its start. */
        const char *rule = held_rule(network, i);
        int excess = (int)strlen(rule) - MAX(line.cols - (int)strlen(aside) - 6, 8);
        draw_printf(line, 1, 0, i == current ? ROLE_CURRENT : ROLE_WARNING, "%s %s%s",
                    i == current ? "▸" : " ", excess > 0 ? "…" : "", rule + MAX(excess, 0));
        draw_right(line, line.cols - 1, 0, i == current ? ROLE_CURRENT : ROLE_MUTED, aside);
    }
}

static void draw_entry(struct canvas line, const json_t *json)
{
    PARSED(log_entry, entry, json);
    const char *verdict = text_or(entry.verdict, "");
    enum role role = text_equal(verdict, "allowed")                                   ? ROLE_TEXT
                     : text_equal(verdict, "brokered")                                ? ROLE_GOOD
                     : text_equal(verdict, "denied") || text_equal(verdict, "parked") ? ROLE_WARNING
                                                                                      : ROLE_BAD;
    struct tm parts = {0};
    char clock[16] = "";
    if (strptime(text_or(entry.time, ""), "%FT%TZ", &parts))
        strftime(clock, sizeof clock, "%T", localtime_r(&(time_t){timegm(&parts)}, &parts));
    draw_text(line, 1, 0, ROLE_MUTED, clock);
    draw_text(line, 10, 0, role, verdict);
    draw_right(line, 24, 0, ROLE_MUTED, text_format_size(entry.sent).text);
    draw_right(line, 30, 0, ROLE_MUTED, text_format_size(entry.received).text);
    int port = entry.port;
    AUTO_BUF struct buf place = {0};
    buf_add_text(&place, text_or(entry.host, ""));
    if (port != 443)
        buf_printf(&place, ":%d", port);
    int col = MAX(draw_text(line, 32, 0, ROLE_TEXT, buf_text(&place)), line.cols >= WIDE ? 66 : 0);
    if (entry.method)
        col = draw_printf(line, col + 1, 0, ROLE_TEXT, "%3.0d %s %s", entry.status, entry.method,
                          text_or(entry.path, ""));
    draw_text(line, col + 2, 0, ROLE_MUTED, text_or(entry.note, ""));
}

static void draw_entries(struct network_view *network, struct canvas box)
{
    draw_text(box, 1, 0, ROLE_MUTED, "TIME     VERDICT   SENT  RECV  HOST");
    int count = (int)json_array_size(network->entries), rows = MAX(box.rows - 1, 0);
    network->scrolled_back = CLAMP(network->scrolled_back, 0, MAX(count - rows, 0));
    int end = count - network->scrolled_back, first = MAX(end - rows, 0);
    for (int i = first; i < end; i++)
        draw_entry(draw_line(box, 1 + i - first), json_array_get(network->entries, i));
    if (!count && network->latest.entries)
        draw_text(box, 1, 2, ROLE_MUTED,
                  network->search ? "Nothing matches." : "Nothing is logged yet.");
}

void network_say_usage(const struct branch_listing *branch, struct phrase *phrase)
{
    enum { NEARLY_PERCENT = 80 };
    AUTO_FREE char *spent = usage_format_tokens(branch->budget.budget_spent);
    AUTO_FREE char *budget = usage_format_tokens(branch->budget.budget);
    if (branch->budget.budget)
        phrase_add(phrase, usage_is_spent(&branch->budget) ? ROLE_BAD : ROLE_MUTED,
                   "%s of %s tokens", spent, budget);
    else if (branch->net.tokens.value)
        phrase_add(phrase, ROLE_MUTED, "%lld tokens", (long long)branch->net.tokens.value);
    EACH (limit, branch->net.rate_limits, branch->net.rate_limit_count) {
        bool is_high = limit->percent >= NEARLY_PERCENT;
        AUTO_FREE char *text = usage_format_limit(limit, is_high ? time(NULL) : limit->resets);
        phrase_add(phrase, is_high ? ROLE_WARNING : ROLE_MUTED, "%s", text);
    }
}

static void draw_log(struct network_view *network, struct canvas canvas)
{
    const struct branch_listing *branch =
        listing_branch(&network->view.app->state, network->branch);
    AUTO_FREE char *title =
        mem_printf("Network of %s: %s%s%s", network->branch,
                   branch->json ? network_mode_names[branch->info.network] : "gone",
                   network->search ? ", matching " : "", text_or(network->search, ""));
    struct canvas box = draw_box(canvas, title, !network->latest.held_count);
    draw_entries(network, box);
    AUTO_PHRASE struct phrase phrase = {.gap = " · "};
    if (branch->net.parked)
        phrase_add(&phrase, ROLE_MUTED, "%d to approve", branch->net.parked);
    phrase_add(&phrase, ROLE_MUTED, "%d in flight", (int)branch->net.requests.value);
    network_say_usage(branch, &phrase);
    AUTO_FREE char *words = phrase_text(&phrase), *figures = mem_printf(" %s ", words);
    draw_right(canvas, canvas.cols - 2, canvas.rows - 1, ROLE_MUTED, figures);
}

static void draw(struct view *view, struct canvas canvas)
{
    struct network_view *network = (struct network_view *)view;
    int count = (int)network->latest.held_count;
    int rows = count ? MIN(count + 2, MAX(canvas.rows / 3, 3)) : 0;
    if (rows)
        draw_held(network, draw_part(canvas, 0, 0, canvas.cols, rows));
    draw_log(network, draw_part(canvas, 0, rows, canvas.cols, canvas.rows - rows));
}

static void draw_embedded(struct view *view, struct canvas canvas)
{
    struct network_view *network = (struct network_view *)view;
    AUTO_STRV struct strv held = {0};
    for (size_t i = 0; i < network->latest.held_count; i++)
        strv_add(&held, held_rule(network, i));
    AUTO_FREE char *names = strv_name_some(&held);
    AUTO_FREE char *key = context_key_name(view->app, "egress", "held");
    if (held.count)
        draw_printf(canvas, 1, 0, ROLE_WARNING, "Blocked (%s decides): %s", key, names);
    draw_entries(network, draw_part(canvas, 0, held.count > 0, canvas.cols, canvas.rows));
}

/* Single steps choose among the held hosts while there are any; all else scrolls the log. */
static void move(struct view *view, enum motion motion)
{
    struct network_view *network = (struct network_view *)view;
    int held = (int)network->latest.held_count, count = (int)json_array_size(network->entries);
    if (held && (motion == MOTION_UP || motion == MOTION_DOWN)) {
        int row = selected_row(network);
        mem_replace(&network->selected,
                    held_rule(network, row < 0 ? 0 : view_apply_motion(motion, row, held, 1)));
    } else if (count) {
        network->scrolled_back =
            count - 1 -
            view_apply_motion(motion, count - 1 - network->scrolled_back, count, view->rows / 2);
    }
}

static void decide(struct view *view, int decision)
{
    static const char *const scopes[] = {"once", "branch", "template", "branch"};
    static const char *const outcomes[] = {"allowed once", "allowed for the branch",
                                           "allowed for the template", "denied"};
    struct network_view *network = (struct network_view *)view;
    int row = selected_row(network);
    if (row < 0 && decision == ALLOW_BRANCH && parked_count(view->app)) {
        parked_open(view->app, network->branch);
        return;
    }
    if (row < 0) {
        app_say(view->app, ROLE_WARNING, "No held host is selected");
        return;
    }
    AUTO_FREE char *success = mem_printf("%s is %s", network->selected, outcomes[decision]);
    dialog_request(view->app, decision == DENY ? "net.deny" : "net.allow",
                   PACK(rules_request, network->branch, strv_borrow(LIST(network->selected)),
                        scopes[decision]),
                   success);
    held_rule_free(&network->latest.held[row]);
    ARRAY_REMOVE(network->latest.held, network->latest.held_count, row);
    mem_replace(&network->selected, held_rule(network, held_rule(network, row) ? row : 0));
}

static void on_rule(struct app *app, json_t *branch, const char *rule)
{
    if (*rule)
        dialog_request(app, "net.allow",
                       PACK(rules_request, json_string_value(branch), strv_borrow(LIST(rule))),
                       "Allowed for the branch");
}

static void add_rule(struct view *view, int argument UNUSED)
{
    dialog_prompt(view->app, "Allow a host or a preset", NULL, on_rule,
                  json_string(((struct network_view *)view)->branch));
}

static void on_search(struct app *app, json_t *data UNUSED, const char *text)
{
    struct network_view *network = (struct network_view *)app_top(app);
    mem_replace(&network->search, *text ? text : NULL);
    network->restart = true;
    network->scrolled_back = 0;
    ask(network->timer);
}

static void search(struct view *view, int argument UNUSED)
{
    dialog_prompt(view->app, "Search the log", ((struct network_view *)view)->search, on_search,
                  NULL);
}

const struct context network_context = {
    "network", "Network",
    (const struct action[]){
        {"allow-once", "allow the held host once", decide, ALLOW_ONCE, ACTION_HINT, "once"},
        {"allow", "allow it for the branch", decide, ALLOW_BRANCH, ACTION_HINT, "branch"},
        {"allow-template", "allow it for the template", decide, ALLOW_TEMPLATE, ACTION_HINT,
         "template"},
        {"deny", "deny it for the branch", decide, DENY, ACTION_HINT},
        {"search", "search the log", search, 0, ACTION_HINT},
        {"add", "allow another host", add_rule, 0, ACTION_HINT},
        {0}}};

static void free_view(struct view *view)
{
    struct network_view *network = (struct network_view *)view;
    loop_drop(network->timer);
    network_result_free(&network->latest);
    json_decref(network->entries);
    free(network->branch);
    free(network->search);
    free(network->selected);
}

static struct view *begin(struct network_view *network, const char *branch)
{
    network->branch = mem_strdup(branch);
    network->entries = json_array();
    network->timer = loop_timer(&network->view.app->loop, network);
    uv_timer_start(network->timer, ask, 0, POLL_MS);
    return &network->view;
}

void network_open(struct app *app, const char *branch)
{
    static const struct view_ops ops = {
        .draw = draw, .keys = &network_context, .move = move, .free = free_view};
    begin(view_push(app, &ops, sizeof(struct network_view)), branch);
}

struct view *network_embed(struct app *app, const char *branch)
{
    static const struct view_ops ops = {.draw = draw_embedded, .free = free_view};
    return begin(view_embed(app, &ops, sizeof(struct network_view)), branch);
}
