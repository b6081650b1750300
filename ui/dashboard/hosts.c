#include "ui/dashboard/hosts.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/pager.h"

size_t hosts_count(const struct app *app)
{
    return app->state.host_count > 1 ? app->state.host_count : 0;
}

static enum role health_role(const struct host_listing *host)
{
    return host->info.health == HOST_ONLINE    ? ROLE_GOOD
           : host->info.health == HOST_OFFLINE ? ROLE_BAD
                                               : ROLE_WARNING;
}

static const char *health_mark(const struct host_listing *host)
{
    enum role role = health_role(host);
    return role == ROLE_GOOD ? "●" : role == ROLE_BAD ? "✗" : "◐";
}

void hosts_draw_box(const struct app *app, struct canvas canvas)
{
    struct canvas box = draw_box(canvas, "Hosts", false);
    int count = (int)hosts_count(app);
    /* Short of room, the local host gives way: it is always there. */
    for (int i = count > box.rows, row = 0; i < count; i++, row++) {
        const struct host_listing *host = &app->state.hosts[i];
        bool online = health_role(host) == ROLE_GOOD;
        const char *health = host_health_names[host->info.health];
        AUTO_FREE char *aside =
            online ? mem_printf("%d", host->info.branches)
                   : mem_strdup(text_ends(health, "connecting") ? "trying" : health);
        struct canvas name = draw_part(box, 0, row, box.cols - text_width(aside) - 1, 1);
        draw_text(name, draw_printf(name, 0, 0, health_role(host), "%s ", health_mark(host)), 0,
                  ROLE_TEXT, host->info.name);
        draw_right(box, box.cols, row, online ? ROLE_MUTED : health_role(host), aside);
    }
}

static char *place_of(const struct branch_listing *branch)
{
    const char *member = branch->remote.member;
    return mem_printf("%s%s%s", text_or(branch->info.host, ""), member ? "/" : "",
                      text_or(member, ""));
}

void hosts_say_place(const struct app *app, const struct branch_listing *branch,
                     struct phrase *phrase)
{
    enum role role = ROLE_WARNING;
    EACH (host, app->state.hosts, app->state.host_count)
        if (text_equal(host->info.name, branch->info.host))
            role = health_role(host);
    AUTO_FREE char *place = place_of(branch);
    if (hosts_count(app))
        phrase_add(phrase,
                   role != ROLE_GOOD         ? role
                   : branch->remote.obstacle ? ROLE_BAD
                                             : ROLE_TEXT,
                   "%s", place);
}

int hosts_draw_obstacle(const struct app *app, const struct branch_listing *branch,
                        struct canvas canvas)
{
    const char *reason = branch->remote.obstacle;
    if (!reason || app_job_for(app, branch->info.name))
        return 0;
    AUTO_FREE char *place = place_of(branch);
    AUTO_FREE char *text = mem_printf("%s: %s", place, reason);
    return draw_paragraph(canvas, 0, ROLE_BAD, text) + 1;
}

char *hosts_trouble(const struct app *app)
{
    for (size_t i = 0; i < hosts_count(app); i++) {
        const struct host_listing *host = &app->state.hosts[i];
        const char *health = host_health_names[host->info.health];
        if (host->info.branches && health_role(host) != ROLE_GOOD &&
            host->info.health != HOST_CONNECTING)
            return mem_printf(" %s is %s ", host->info.name, health);
    }
    return NULL;
}

/* A long value goes on over further lines, broken at spaces. */
static void add_field(struct pager *pager, enum role role, const char *label, const char *value)
{
    enum { MARGINS = 20 };
    size_t room = MAX(pager->view.app->cols - MARGINS, MARGINS);
    for (; value && *value; label = "") {
        const char *space = strlen(value) > room ? memrchr(value, ' ', room + 1) : NULL;
        int length = (int)(space                  ? (size_t)(space - value)
                           : strlen(value) > room ? strcspn(value, " ")
                                                  : strlen(value));
        AUTO_FREE char *line = mem_printf("    %-12s %.*s", label, length, value);
        pager_add_lines(pager, role, line);
        value += length + (value[length] == ' ');
    }
}

static void add_host(struct pager *pager, const struct host_listing *host)
{
    AUTO_FREE char *heading = mem_printf("%s %s: %s", health_mark(host), host->info.name,
                                         host_health_names[host->info.health]);
    pager_add_lines(pager, health_role(host), heading);
    add_field(pager, ROLE_BAD, "problem", host->remote.problem);
    add_field(pager, ROLE_TEXT, "remedy", host->remote.remedy);
    const struct remote_host *remote = &host->remote;
    const char *fields[][2] = {{"engine", remote->engine},   {"address", remote->address},
                               {"version", remote->version}, {"architecture", remote->architecture},
                               {"project", remote->project}, {"pool", remote->pool}};
    for (size_t i = 0; i < COUNT(fields); i++)
        add_field(pager, ROLE_TEXT, fields[i][0], fields[i][1]);
    AUTO_FREE char *list = strv_join(&remote->members, ", ");
    AUTO_FREE char *branches = mem_printf("%d", host->info.branches);
    AUTO_FREE char *delay = mem_printf("%d ms", (int)remote->round_trip_ms.value);
    add_field(pager, ROLE_TEXT, "members", list);
    add_field(pager, ROLE_TEXT, "round trip", remote->round_trip_ms.known ? delay : NULL);
    add_field(pager, ROLE_TEXT, "branches", branches);
    pager_add(pager, ROLE_TEXT, "", 0);
}

static void fill(struct pager *pager)
{
    pager_clear(pager);
    EACH (host, pager->view.app->state.hosts, pager->view.app->state.host_count)
        add_host(pager, host);
    pager_add_lines(pager, ROLE_MUTED,
                    "`coppice host add NAME ADDRESS` adds an Incus server or cluster.");
}

void hosts_show(struct view *view, int argument UNUSED)
{
    struct pager *pager = pager_open(view->app, "Hosts");
    pager->changed = fill;
    fill(pager);
    json_auto_t *agent = record_pack_bytes(getenv("SSH_AUTH_SOCK"));
    dialog_request(view->app, "host.list", PACK(host_request, .agent = agent), NULL);
}
