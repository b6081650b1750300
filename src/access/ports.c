#include "access/ports.h"

#include "access/listeners.h"
#include "access/messages.h"
#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/tcp.h"
#include "base/text.h"
#include "branch/record.h"
#include "template/port_spec.h"

#include <errno.h>

enum { FORMAT = 1 };

struct stored_ports {
    int version;
    const char *branch; /* its id: the first release also gave copies of a branch this setting */
    struct mapped_port *entries;
    size_t count;
    bool loaded;
};
CODEC(stored_ports, FIELD(version), FIELD(branch),
      ARRAY_AS("passages", entries, count, mapped_port));

const struct setting ports_setting = {"ports", stored_ports_codec, SETTING_OWN, FORMAT};

struct wanted_ports {
    struct strv template_ports;
};
CODEC(wanted_ports, IF_SET(template_ports));

const struct setting ports_wanted_setting = {"template_ports", wanted_ports_codec,
                                             SETTING_INHERITED, .bare = true};

static struct stored_ports *stored_of(const struct branch *branch)
{
    return setting_get(branch, &ports_setting);
}

static struct mapped_port describe(const struct port_mapping *mapping)
{
    return (struct mapped_port){mapping->grant ? PORT_GRANT : PORT_FORWARD, mapping->port,
                                mapping->host_port, mapping->problem};
}

void ports_describe(const struct ports *ports, const struct branch *branch, json_t *listing)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < ports->count; i++) {
        struct mapped_port entry = describe(ports->all[i]);
        if (ports->all[i]->branch == branch)
            json_array_append_new(list, mapped_port_write_all(&entry));
    }
    if (stored_of(branch)->loaded)
        json_object_set(listing, "ports", list);
}

static void publish(struct branch *branch)
{
    stored_of(branch)->loaded = true;
    core_changed(branch->core);
}

static bool save(struct ports *ports, struct branch *branch, struct error *error)
{
    struct stored_ports *stored = stored_of(branch);
    stored_ports_free(stored);
    *stored = (struct stored_ports){FORMAT, mem_strdup(branch->id)};
    for (size_t i = 0; i < ports->count; i++) {
        struct mapped_port entry = describe(ports->all[i]);
        entry.problem = NULL;
        if (ports->all[i]->branch == branch)
            ARRAY_PUSH(stored->entries, stored->count) = entry;
    }
    publish(branch);
    return branch_save(branch, error);
}

static struct port_mapping *add(struct ports *ports, struct branch *branch, bool grant, int port,
                                int host_port)
{
    struct port_mapping *mapping = mem_alloc(sizeof *mapping);
    *mapping = (struct port_mapping){branch, grant, port, host_port, .changed = publish};
    ARRAY_PUSH(ports->all, ports->count) = mapping;
    return mapping;
}

static void drop(struct ports *ports, size_t index)
{
    struct port_mapping *mapping = ports->all[index];
    ARRAY_REMOVE(ports->all, ports->count, index);
    port_mapping_free(mapping);
}

static bool is_port(int64_t number)
{
    return number > 0 && number <= PORT_MAX;
}

static void load(struct ports *ports, struct branch *branch)
{
    const struct stored_ports *stored = stored_of(branch);
    if (!text_equal(stored->branch, branch->id))
        return;
    EACH (entry, stored->entries, stored->count) {
        if (entry->kind && is_port(entry->port) && is_port(entry->host_port))
            add(ports, branch, entry->kind == PORT_GRANT, entry->port, entry->host_port);
    }
    publish(branch);
}

void ports_open(struct ports *ports, struct core *core)
{
    for (size_t i = 0; i < core->branch_count; i++)
        load(ports, core->branches[i]);
    ports_update(ports, NULL);
}

void ports_close(struct ports *ports)
{
    ports_forget(ports, NULL);
    free(ports->all);
}

void ports_update(struct ports *ports, const struct branch *branch)
{
    for (size_t i = 0; i < ports->count; i++)
        if (!branch || ports->all[i]->branch == branch)
            port_mapping_update(ports->all[i]);
}

void ports_forget(struct ports *ports, const struct branch *branch)
{
    for (size_t i = ports->count; i-- > 0;)
        if (!branch || ports->all[i]->branch == branch)
            drop(ports, i);
}

static struct port_mapping *find(const struct ports *ports, const struct branch *branch, int port)
{
    EACH (mapping, ports->all, ports->count)
        if ((*mapping)->branch == branch && (*mapping)->port == port)
            return *mapping;
    return NULL;
}

static const struct port_mapping *find_on_host(const struct ports *ports, int host_port,
                                               bool forwards_only)
{
    EACH (mapping, ports->all, ports->count)
        if ((*mapping)->host_port == host_port && !(forwards_only && (*mapping)->grant))
            return *mapping;
    return NULL;
}

void ports_adopt(struct ports *ports, struct branch *branch)
{
    if (stored_of(branch)->loaded)
        return;
    size_t first = ports->count;
    load(ports, branch);
    for (size_t i = ports->count; i-- > first;) {
        const struct port_mapping *own = ports->all[i];
        const struct port_mapping *taken = find_on_host(ports, own->host_port, own->grant);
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
    if (branch->activity == STATUS_CREATING || branch->activity == STATUS_DESTROYING)
        return error_set(error, NULL, "%s is %s", branch->name, branch_status_name(branch));
    return !setting_is_newer(branch, &ports_setting) ||
           error_set(error, "Upgrade Coppice.", "the ports of %s were set by a newer release",
                     branch->name);
}

static void refuse_taken(const struct port_mapping *taken, struct error *error)
{
    AUTO_FREE char *remedy =
        mem_printf("End that with `coppice port %s %s %d`.", taken->grant ? "revoke" : "close",
                   taken->branch->name, taken->grant ? taken->host_port : taken->port);
    error_set(error, remedy, "port %d of %s %s port %d of the host", taken->port,
              taken->branch->name, taken->grant ? "leads to" : "is forwarded to", taken->host_port);
}

/* The newest mapping starts to listen only once it is on disk. */
static struct port_mapping *keep_newest(struct ports *ports, struct error *error)
{
    struct port_mapping *mapping = ports->all[ports->count - 1];
    struct branch *branch = mapping->branch;
    if (!save(ports, branch, error)) {
        drop(ports, ports->count - 1);
        save(ports, branch, NULL);
        return NULL;
    }
    port_mapping_update(mapping);
    return mapping;
}

/* Avoids host ports that are granted to a branch: forwarding one would join the two branches. */
static int bind_any(const struct ports *ports, int preferred)
{
    for (int port = preferred;; port = 0) {
        AUTO_FD int fd = tcp_listen(PORT_LOOPBACK, port, SOCK_NONBLOCK);
        if (fd < 0 ? !port : !find_on_host(ports, tcp_port(fd), false))
            return file_take(&fd);
    }
}

struct port_mapping *ports_forward(struct ports *ports, struct branch *branch, int port,
                                   int host_port, struct error *error)
{
    struct port_mapping *existing = find(ports, branch, port);
    if (existing && !existing->grant && (!host_port || host_port == existing->host_port))
        return existing;
    const struct port_mapping *taken = existing ? existing : find_on_host(ports, host_port, true);
    if (taken)
        refuse_taken(taken, error);
    if (taken || !may_change(branch, error))
        return NULL;
    int fd =
        host_port ? tcp_listen(PORT_LOOPBACK, host_port, SOCK_NONBLOCK) : bind_any(ports, port);
    if (fd < 0) {
        error_errno(error, "cannot listen on port %d of the host", host_port ? host_port : port);
        mem_replace(&error->remedy, "Name another port of the host, or none to get a free one.");
        return NULL;
    }
    port_mapping_adopt(add(ports, branch, false, port, tcp_port(fd)), fd);
    return keep_newest(ports, error);
}

void ports_want(struct branch *branch, const struct strv *specs)
{
    strv_extend(setting_get(branch, &ports_wanted_setting), strv_list(specs));
}

void ports_forward_wanted(struct ports *ports, struct branch *branch)
{
    const struct strv *wanted = setting_get(branch, &ports_wanted_setting);
    if (!wanted->count || text_equal(stored_of(branch)->branch, branch->id) || branch->internal ||
        branch->trashed || branch->unpaired || branch->asked_by_agent || !may_change(branch, NULL))
        return;
    for (size_t i = 0; i < MIN(wanted->count, PORT_SPEC_MOST); i++) {
        struct port_spec spec;
        if (!port_spec_parse(wanted->items[i], &spec) || find(ports, branch, spec.port))
            continue;
        int fd = bind_any(ports, spec.host_port);
        if (fd >= 0)
            port_mapping_adopt(add(ports, branch, false, spec.port, tcp_port(fd)), fd);
        else
            log_line("cannot forward port %d of %s: %s", spec.port, branch->name, strerror(errno));
    }
    save(ports, branch, NULL);
}

struct port_mapping *ports_grant(struct ports *ports, struct branch *branch, int port,
                                 int host_port, const json_t *listeners, struct error *error)
{
    struct port_mapping *existing = find(ports, branch, port);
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
        const struct port_mapping *mapping = ports->all[i];
        if (mapping->branch == branch && mapping->grant == grant &&
            (grant ? mapping->host_port : mapping->port) == number)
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
                       const json_t *listener, const struct port_mapping *mapping)
{
    size_t at = json_array_size(rows);
    while (at > first && record_int(json_array_get(rows, at - 1), "port") > port)
        at--;
    if (mapping && mapping->grant) /* that listener is our own */
        listener = NULL;
    json_array_insert_new(
        rows, at,
        port_listing_write_all(&(struct port_listing){
            branch->name, mapping ? describe(mapping) : (struct mapped_port){.port = port},
            listener, record_text(listener, "address"), record_text(listener, "program")}));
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
