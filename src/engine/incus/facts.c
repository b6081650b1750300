#include "engine/incus/facts.h"

#include "base/record.h"
#include "base/text.h"

#include <sys/utsname.h>

static bool has_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (text_equal(json_string_value(json_array_get(array, i)), text))
            return true;
    return false;
}

static json_t *safe(const char *text)
{
    AUTO_FREE char *made = text_safe(text_or(text, ""), TEXT_ONE_LINE);
    return json_string(made);
}

static json_t *facts_of_server(const json_t *server)
{
    const json_t *environment = json_object_get(server, "environment");
    json_t *facts =
        json_pack("{so sb so}", "version", safe(record_text(environment, "server_version")),
                  "clustered", record_bool(environment, "server_clustered"), "architecture",
                  safe(record_text(environment, "kernel_architecture")));
    if (!strstr(record_text_or(environment, "driver", ""), "qemu"))
        json_object_set_new(facts, "no_vm", json_string("Incus found no working QEMU and KVM"));
    return facts;
}

bool facts_check_server(const json_t *server, const char *architecture, struct error *error)
{
    const json_t *environment = json_object_get(server, "environment");
    if (!text_equal(record_text(server, "auth"), "trusted"))
        return error_set(error,
                         "Get a token with `incus config trust add NAME` there, and run `coppice "
                         "host add` with --token and --replace.",
                         "it does not trust this client's certificate");
    if (!text_equal(record_text(environment, "server"), "incus"))
        return error_set(error, NULL, "it is not Incus");
    EACH_OF (name, "instances", "projects", "event_lifecycle",
             "instance_nic_bridged_port_isolation")
        if (!has_text(json_object_get(server, "api_extensions"), *name))
            return error_set(error, "Upgrade it to Incus 6.0 or later.",
                             "it lacks the API extension %s", *name);
    json_auto_t *theirs = safe(record_text(environment, "kernel_architecture"));
    return has_text(json_object_get(environment, "architectures"), architecture) ||
           error_set(error, "Install Coppice on that machine, and use it there over ssh.",
                     "its CPU is %s, and this Coppice's helper and base systems are for %s",
                     json_string_value(theirs), architecture);
}

static bool is_cow(const json_t *pool)
{
    const char *driver = record_text(pool, "driver");
    if (text_equal(driver, "lvm"))
        return !text_equal(record_text(json_object_get(pool, "config"), "lvm.use_thinpool"),
                           "false");
    struct strv drivers = strv_borrow(LIST("btrfs", "zfs", "ceph", "linstor", "truenas"));
    return driver && strv_contains(&drivers, driver);
}

static const char *usual_pool(const json_t *devices)
{
    const char *usual = NULL;
    for (size_t i = 0; !usual && i < json_array_size(devices); i++)
        if (text_equal(record_text(json_array_get(devices, i), "path"), "/"))
            usual = record_text(json_array_get(devices, i), "pool");
    return usual;
}

void facts_choose_pool(json_t *facts, const json_t *pools, const json_t *devices,
                       const char *wanted)
{
    const char *usual = usual_pool(devices);
    json_t *usable = json_object();
    const char *chosen = wanted;
    int best = 0;
    EACH_ITEM (pool, pools) {
        const char *name = record_text(pool, "name"), *driver = record_text_or(pool, "driver", "");
        if (!name || !text_equal(record_text(pool, "status"), "Created") ||
            text_equal(driver, "cephfs") || text_equal(driver, "cephobject"))
            continue;
        json_object_set_new(usable, name,
                            json_pack("{so sb}", "driver", safe(driver), "cow", is_cow(pool)));
        int score = 1 + 2 * is_cow(pool) + text_equal(name, usual);
        if (!wanted && score > best)
            chosen = name;
        best = MAX(best, score);
    }
    json_object_set_new(facts, "pools", usable);
    if (chosen)
        json_object_set_new(facts, "pool", safe(chosen));
}

static json_t *choose_nic(const json_t *devices, const char *wanted)
{
    json_t *nic = wanted ? json_pack("{ss ss}", "type", "nic", "network", wanted) : NULL;
    for (size_t i = 0; !nic && i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        if (!text_equal(record_text(device, "type"), "nic"))
            continue;
        /* Not its addresses, which are for one instance. */
        nic = json_object();
        EACH_OF (key, "type", "network", "nictype", "parent", "vlan", "mtu")
            json_object_set(nic, *key, json_object_get(device, *key));
    }
    return nic;
}

bool facts_check_pool(const json_t *facts, const char *host, const char *pool,
                      struct error *problem)
{
    const json_t *found = json_object_get(json_object_get(facts, "pools"), text_or(pool, ""));
    AUTO_FREE char *remedy =
        mem_printf("Make one there with `incus storage create coppice btrfs size=100GiB`%s%s%s.",
                   found ? ", then run `coppice build TEMPLATE --with-parents --host " : "",
                   found ? host : "", found ? "`" : "");
    if (!found)
        return error_set(problem, remedy, "%s has no storage pool%s%s", host, pool ? " named " : "",
                         text_or(pool, ""));
    return record_bool(found, "cow") ||
           error_set(problem, remedy,
                     "the pool %s on %s is %s, which is not copy-on-write: each branch is a full "
                     "copy, slow to make",
                     pool, host, record_text(found, "driver"));
}

struct facts_query {
    struct incus_channel *channel;
    json_t **result;
    json_t *facts, *devices, *nic;
    struct api_reply server, pools, profiles[2], members, warnings, network;
};

static void free_query(struct facts_query *query)
{
    struct api_reply *replies[] = {&query->server,      &query->pools,   &query->profiles[0],
                                   &query->profiles[1], &query->members, &query->warnings,
                                   &query->network};
    EACH (reply, replies, COUNT(replies))
        api_reply_free(*reply);
    json_decref(query->facts);
    json_decref(query->devices);
    json_decref(query->nic);
}

/* For what a restricted user may not see. */
static struct api_request optional(struct api_reply *reply, bool outside_project)
{
    return (struct api_request){"cannot read the settings", .reply = reply, .tolerated = HTTP_ANY,
                                .outside_project = outside_project};
}

static void ask_server(struct job *job, struct facts_query *query)
{
    api_call(query->channel, job,
             (struct api_request){"cannot reach Incus", .reply = &query->server}, "%s", "");
}

static void ask_details(struct job *job, struct facts_query *query)
{
    struct incus_channel *channel = query->channel;
    struct utsname here;
    uname(&here);
    channel->refused = !facts_check_server(query->server.metadata, here.machine, job_error(job));
    if (channel->refused)
        return;
    query->facts = facts_of_server(query->server.metadata);
    json_object_set_new(query->facts, "own_architecture", json_string(here.machine));
    api_call(channel, job, optional(&query->pools, false), "/storage-pools?recursion=1");
    for (size_t i = 0; i < COUNT(query->profiles); i++)
        api_call(channel, job, optional(&query->profiles[i], i), "/profiles/default");
    if (record_bool(query->facts, "clustered"))
        api_call(channel, job, optional(&query->members, true), "/cluster/members?recursion=1");
    if (record_text(query->facts, "no_vm"))
        api_call(channel, job, optional(&query->warnings, true), "/warnings?recursion=1");
}

static void choose_devices(struct job *job, struct facts_query *query)
{
    const json_t *settings = query->channel->settings;
    json_t *devices = query->devices = json_array();
    const char *name;
    json_t *device;
    EACH (profile, query->profiles, COUNT(query->profiles))
        json_object_foreach (json_object_get(profile->metadata, "devices"), name, device)
            json_array_append(devices, device);
    /* A restricted user may read a pool, but not list them. */
    AUTO_FREE char *pool = api_escape(record_text_or(settings, "pool", usual_pool(devices)));
    if (query->pools.refusal && *pool)
        api_call(query->channel, job, optional(&query->pools, false), "/storage-pools/%s", pool);
    query->nic = choose_nic(devices, record_text(settings, "network"));
    AUTO_FREE char *network = api_escape(record_text(query->nic, "network"));
    if (*network)
        api_call(query->channel, job, optional(&query->network, false), "/networks/%s", network);
}

static void store_facts(struct job *job UNUSED, struct facts_query *query)
{
    json_t *facts = query->facts, *members = json_array(), *item;
    json_t *listed = query->pools.metadata;
    json_auto_t *pools = json_is_array(listed) ? json_incref(listed) : json_pack("[O?]", listed);
    facts_choose_pool(facts, pools, query->devices, record_text(query->channel->settings, "pool"));
    if (text_equal(record_text(query->network.metadata, "type"), "bridge") ||
        text_equal(record_text(query->nic, "nictype"), "bridged"))
        json_object_set_new(query->nic, "security.port_isolation", json_string("true"));
    if (query->nic && !query->network.refusal)
        json_object_set(facts, "nic", query->nic);
    size_t i;
    json_array_foreach (query->members.metadata, i, item)
        json_array_append_new(members,
                              json_pack("{so so}", "name", safe(record_text(item, "server_name")),
                                        "status", safe(record_text(item, "status"))));
    json_object_set_new(facts, "members", members);
    json_array_foreach (query->warnings.metadata, i, item)
        if (text_equal(record_text(item, "type"), "Instance type not operational"))
            json_object_set_new(facts, "no_vm", safe(record_text(item, "last_message")));
    json_decref(*query->result);
    *query->result = json_incref(facts);
}

ROUTINE(
    fetch_steps, struct facts_query,
    .steps = {{NULL, ask_server}, {NULL, ask_details}, {NULL, choose_devices}, {NULL, store_facts}},
    .free_state = free_query);

void facts_fetch(struct incus_channel *channel, struct job *job, json_t **facts)
{
    fetch_steps(job, (struct facts_query){channel, facts});
}
