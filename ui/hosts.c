#include "ui/hosts.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/pager.h"

static const json_t *hosts_of(const struct app *app)
{
    return json_object_get(app->state, "hosts");
}

size_t hosts_count(const struct app *app)
{
    size_t count = json_array_size(hosts_of(app));
    return count > 1 ? count : 0;
}

static enum role health_role(const json_t *host)
{
    const char *health = record_text(host, "health");
    return text_equal(health, "online")    ? ROLE_GOOD
           : text_equal(health, "offline") ? ROLE_BAD
                                           : ROLE_WARNING;
}

static const char *health_mark(const json_t *host)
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
        const json_t *host = json_array_get(hosts_of(app), i);
        bool online = health_role(host) == ROLE_GOOD;
        const char *health = record_text_or(host, "health", "");
        AUTO_FREE char *aside =
            online ? mem_printf("%d", (int)record_int(host, "branches"))
                   : mem_strdup(text_ends(health, "connecting") ? "trying" : health);
        struct canvas name = draw_part(box, 0, row, box.cols - text_width(aside) - 1, 1);
        draw_text(name, draw_printf(name, 0, 0, health_role(host), "%s ", health_mark(host)), 0,
                  ROLE_TEXT, record_text(host, "name"));
        draw_right(box, box.cols, row, online ? ROLE_MUTED : health_role(host), aside);
    }
}

static char *place_of(const json_t *branch)
{
    const char *member = record_text(branch, "member");
    return mem_printf("%s%s%s", record_text_or(branch, "host", ""), member ? "/" : "",
                      member ? member : "");
}

int hosts_place_width(const struct app *app, const json_t *branches)
{
    int width = 0;
    for (size_t i = 0; hosts_count(app) && i < json_array_size(branches); i++) {
        AUTO_FREE char *place = place_of(json_array_get(branches, i));
        width = MAX(width, MAX(text_width(place), 4));
    }
    return width;
}

void hosts_draw_place(const struct app *app, const json_t *branch, struct canvas canvas)
{
    enum role role = health_role(app_named(app, "hosts", record_text(branch, "host")));
    AUTO_FREE char *place = place_of(branch);
    draw_text(canvas, 0, 0,
              role != ROLE_GOOD                 ? role
              : record_text(branch, "obstacle") ? ROLE_BAD
                                                : ROLE_TEXT,
              place);
}

int hosts_draw_obstacle(const struct app *app, const json_t *branch, struct canvas canvas)
{
    const char *reason = record_text(branch, "obstacle");
    if (!reason || app_job_for(app, record_text(branch, "name")))
        return 0;
    AUTO_FREE char *place = place_of(branch);
    AUTO_FREE char *text = mem_printf("%s: %s", place, reason);
    return draw_paragraph(canvas, 0, ROLE_BAD, text) + 1;
}

char *hosts_trouble(const struct app *app)
{
    for (size_t i = 0; i < hosts_count(app); i++) {
        const json_t *host = json_array_get(hosts_of(app), i);
        const char *health = record_text(host, "health");
        if (record_int(host, "branches") && health_role(host) != ROLE_GOOD &&
            !text_equal(health, "connecting"))
            return mem_printf(" %s is %s ", record_text(host, "name"), health);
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

static void add_host(struct pager *pager, const json_t *host)
{
    AUTO_FREE char *heading = mem_printf("%s %s: %s", health_mark(host), record_text(host, "name"),
                                         record_text(host, "health"));
    pager_add_lines(pager, health_role(host), heading);
    add_field(pager, ROLE_BAD, "problem", record_text(host, "problem"));
    add_field(pager, ROLE_TEXT, "remedy", record_text(host, "remedy"));
    for (const char *const *key =
             LIST("engine", "address", "version", "architecture", "project", "pool");
         *key; key++)
        add_field(pager, ROLE_TEXT, *key, record_text(host, *key));
    AUTO_STRV struct strv members = {0};
    record_unpack_list(json_object_get(host, "members"), &members);
    AUTO_FREE char *list = strv_join(&members, ", ");
    AUTO_FREE char *branches = mem_printf("%d", (int)record_int(host, "branches"));
    AUTO_FREE char *delay = mem_printf("%d ms", (int)record_int(host, "round_trip_ms"));
    add_field(pager, ROLE_TEXT, "members", list);
    add_field(pager, ROLE_TEXT, "round trip",
              json_is_integer(json_object_get(host, "round_trip_ms")) ? delay : NULL);
    add_field(pager, ROLE_TEXT, "branches", branches);
    pager_add(pager, ROLE_TEXT, "", 0);
}

static void fill(struct pager *pager)
{
    const json_t *hosts = hosts_of(pager->view.app);
    pager_clear(pager);
    for (size_t i = 0; i < json_array_size(hosts); i++)
        add_host(pager, json_array_get(hosts, i));
    pager_add_lines(pager, ROLE_MUTED,
                    "`coppice host add NAME ADDRESS` adds an Incus server or cluster.");
}

void hosts_show(struct view *view, int argument UNUSED)
{
    struct pager *pager = pager_open(view->app, "Hosts");
    pager->changed = fill;
    fill(pager);
    app_request(view->app, "host.list",
                json_pack("{so}", "agent", record_pack_bytes(getenv("SSH_AUTH_SOCK"))), NULL);
}
