#include "access/ports.h"

#include "access/listeners.h"
#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/tcp.h"
#include "base/text.h"
#include "branch/record.h"

enum { FORMAT = 1 };

struct ports {
    struct passage **all;
    size_t count;
};

static json_t *describe(const struct passage *passage)
{
    return json_pack("{ss si si}", "kind", passage->grant ? "grant" : "forward", "port",
                     passage->port, "host_port", passage->host_port);
}

static json_t *describe_all(const struct ports *ports, const struct branch *branch, bool live)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ports->count; i++) {
        const struct passage *passage = ports->all[i];
        json_t *entry = passage->branch == branch ? describe(passage) : NULL;
        if (entry && live)
            json_object_set_new(entry, "problem", json_pack("s?", passage->problem));
        json_array_append_new(list, entry);
    }
    return list;
}

static void publish(void *ports, struct branch *branch)
{
    json_object_set_new(branch->details, "ports", describe_all(ports, branch, true));
    core_changed(branch->core);
}

static bool save(struct ports *ports, struct branch *branch, struct error *error)
{
    json_object_set_new(branch->settings, "ports",
                        json_pack("{si ss so}", "version", FORMAT, "branch", branch->id, "passages",
                                  describe_all(ports, branch, false)));
    publish(ports, branch);
    return branch_save(branch, error);
}

static struct passage *add(struct ports *ports, struct branch *branch, bool grant, int port,
                           int host_port)
{
    struct passage *passage = mem_alloc(sizeof *passage);
    *passage = (struct passage){branch, grant, port, host_port, .changed = publish, .user = ports};
    ARRAY_PUSH(ports->all, ports->count) = passage;
    return passage;
}

static void drop(struct ports *ports, size_t index)
{
    struct passage *passage = ports->all[index];
    ARRAY_REMOVE(ports->all, ports->count, index);
    passage_free(passage);
}

static bool is_port(int64_t number)
{
    return number > 0 && number <= PORT_MAX;
}

static void load(struct ports *ports, struct branch *branch)
{
    const json_t *stored = json_object_get(branch->settings, "ports");
    if (record_int(stored, "version") != FORMAT ||
        !text_equal(record_text(stored, "branch"), branch->id))
        return;
    size_t i;
    const json_t *entry;
    json_array_foreach (json_object_get(stored, "passages"), i, entry) {
        const char *kind = record_text(entry, "kind");
        int64_t port = record_int(entry, "port"), host_port = record_int(entry, "host_port");
        if (is_port(port) && is_port(host_port) &&
            (text_equal(kind, "grant") || text_equal(kind, "forward")))
            add(ports, branch, text_equal(kind, "grant"), (int)port, (int)host_port);
    }
    publish(ports, branch);
}

struct ports *ports_open(struct core *core)
{
    struct ports *ports = mem_alloc(sizeof *ports);
    for (size_t i = 0; i < core->branch_count; i++)
        load(ports, core->branches[i]);
    ports_update(ports, NULL);
    return ports;
}

void ports_close(struct ports *ports)
{
    ports_forget(ports, NULL);
    free(ports->all);
    free(ports);
}

void ports_update(struct ports *ports, const struct branch *branch)
{
    for (size_t i = 0; i < ports->count; i++)
        if (!branch || ports->all[i]->branch == branch)
            passage_update(ports->all[i]);
}

void ports_forget(struct ports *ports, const struct branch *branch)
{
    for (size_t i = ports->count; i-- > 0;)
        if (!branch || ports->all[i]->branch == branch)
            drop(ports, i);
}

static struct passage *find(const struct ports *ports, const struct branch *branch, int port)
{
    for (size_t i = 0; i < ports->count; i++)
        if (ports->all[i]->branch == branch && ports->all[i]->port == port)
            return ports->all[i];
    return NULL;
}

static const struct passage *find_on_host(const struct ports *ports, int host_port,
                                          bool forwards_only)
{
    for (size_t i = 0; i < ports->count; i++)
        if (ports->all[i]->host_port == host_port && !(forwards_only && ports->all[i]->grant))
            return ports->all[i];
    return NULL;
}

void ports_adopt(struct ports *ports, struct branch *branch)
{
    if (json_object_get(branch->details, "ports"))
        return;
    size_t first = ports->count;
    load(ports, branch);
    for (size_t i = ports->count; i-- > first;) {
        const struct passage *own = ports->all[i];
        const struct passage *taken = find_on_host(ports, own->host_port, own->grant);
        if (!taken || taken->branch == branch)
            continue;
        log_line("%s gave up port %d of the host, which %s now has", branch->name, own->host_port,
                 taken->branch->name);
        drop(ports, i);
        save(ports, branch, NULL);
    }
}

static bool may_change(const struct branch *branch, struct error *error)
{
    if (branch->activity == ACTIVITY_CREATING || branch->activity == ACTIVITY_DESTROYING)
        return error_set(error, NULL, "%s is %s", branch->name, branch_status(branch));
    return record_int(json_object_get(branch->settings, "ports"), "version") <= FORMAT ||
           error_set(error, "Upgrade Coppice.", "the ports of %s were set by a newer release",
                     branch->name);
}

static void refuse_taken(const struct passage *taken, struct error *error)
{
    AUTO_FREE char *remedy =
        mem_printf("End that with `coppice port %s %s %d`.", taken->grant ? "revoke" : "close",
                   taken->branch->name, taken->grant ? taken->host_port : taken->port);
    error_set(error, remedy, "port %d of %s %s port %d of the host", taken->port,
              taken->branch->name, taken->grant ? "leads to" : "is forwarded to", taken->host_port);
}

/* The newest passage starts to listen only once it is on disk. */
static struct passage *keep_newest(struct ports *ports, struct error *error)
{
    struct passage *passage = ports->all[ports->count - 1];
    struct branch *branch = passage->branch;
    if (!save(ports, branch, error)) {
        drop(ports, ports->count - 1);
        save(ports, branch, NULL);
        return NULL;
    }
    passage_update(passage);
    return passage;
}

/* Never by chance a port that some branch has been granted: that would join the two branches. */
static int bind_any(const struct ports *ports, int preferred)
{
    for (int port = preferred;; port = 0) {
        AUTO_FD int fd = tcp_listen(PASSAGE_LOOPBACK, port, SOCK_NONBLOCK);
        if (fd < 0 ? !port : !find_on_host(ports, tcp_port(fd), false))
            return file_take(&fd);
    }
}

struct passage *ports_forward(struct ports *ports, struct branch *branch, int port, int host_port,
                              struct error *error)
{
    struct passage *existing = find(ports, branch, port);
    if (existing && !existing->grant && (!host_port || host_port == existing->host_port))
        return existing;
    const struct passage *taken = existing ? existing : find_on_host(ports, host_port, true);
    if (taken)
        refuse_taken(taken, error);
    if (taken || !may_change(branch, error))
        return NULL;
    int fd =
        host_port ? tcp_listen(PASSAGE_LOOPBACK, host_port, SOCK_NONBLOCK) : bind_any(ports, port);
    if (fd < 0) {
        error_errno(error, "cannot listen on port %d of the host", host_port ? host_port : port);
        mem_replace(&error->remedy, "Name another port of the host, or none to get a free one.");
        return NULL;
    }
    passage_adopt(add(ports, branch, false, port, tcp_port(fd)), fd);
    return keep_newest(ports, error);
}

struct passage *ports_grant(struct ports *ports, struct branch *branch, int port, int host_port,
                            const json_t *listeners, struct error *error)
{
    struct passage *existing = find(ports, branch, port);
    if (existing && existing->grant && existing->host_port == host_port)
        return existing;
    if (existing) {
        refuse_taken(existing, error);
    } else if (listeners_find(listeners, port)) {
        AUTO_FREE char *remedy =
            mem_printf("Name another port for it: `coppice port grant %s %d BRANCH-PORT`.",
                       branch->name, host_port);
        error_set(error, remedy, "%s already listens on port %d of %s",
                  record_text_or(listeners_find(listeners, port), "program", "a program"), port,
                  branch->name);
    } else if (may_change(branch, error)) {
        add(ports, branch, true, port, host_port);
        return keep_newest(ports, error);
    }
    return NULL;
}

bool ports_remove(struct ports *ports, struct branch *branch, bool grant, int number,
                  struct error *error)
{
    size_t before = ports->count;
    if (!may_change(branch, error))
        return false;
    for (size_t i = ports->count; i-- > 0;) {
        const struct passage *passage = ports->all[i];
        if (passage->branch == branch && passage->grant == grant &&
            (grant ? passage->host_port : passage->port) == number)
            drop(ports, i);
    }
    if (ports->count < before)
        return save(ports, branch, error);
    AUTO_FREE char *remedy = mem_printf("`coppice port list %s` shows what is.", branch->name);
    if (grant)
        return error_set(error, remedy, "port %d of the host is not granted to %s", number,
                         branch->name);
    return error_set(error, remedy, "port %d of %s is not forwarded", number, branch->name);
}

static void insert_row(json_t *rows, size_t first, const struct branch *branch, int port,
                       const json_t *listener, const struct passage *passage)
{
    size_t at = json_array_size(rows);
    while (at > first && record_int(json_array_get(rows, at - 1), "port") > port)
        at--;
    if (passage && passage->grant) /* that listener is our own */
        listener = NULL;
    json_array_insert_new(
        rows, at,
        json_pack("{ss si ss sb ss? ss? so? ss?}", "branch", branch->name, "port", port, "kind",
                  !passage         ? "private"
                  : passage->grant ? "grant"
                                   : "forward",
                  "listening", listener != NULL, "address", record_text(listener, "address"),
                  "program", record_text(listener, "program"), "host_port",
                  passage ? json_integer(passage->host_port) : NULL, "problem",
                  passage ? passage->problem : NULL));
}

void ports_list(const struct ports *ports, const struct branch *branch, const json_t *listeners,
                json_t *rows)
{
    size_t first = json_array_size(rows), i;
    const json_t *listener;
    json_array_foreach (listeners, i, listener) {
        int port = (int)record_int(listener, "port");
        insert_row(rows, first, branch, port, listener, find(ports, branch, port));
    }
    for (i = 0; i < ports->count; i++)
        if (ports->all[i]->branch == branch && !listeners_find(listeners, ports->all[i]->port))
            insert_row(rows, first, branch, ports->all[i]->port, NULL, ports->all[i]);
}
