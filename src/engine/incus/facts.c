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
    AUTO_FREE char *made = text_safe(text ? text : "", TEXT_ONE_LINE);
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
    for (const char *const *name = LIST("instances", "projects", "event_lifecycle",
                                        "instance_nic_bridged_port_isolation");
         *name; name++)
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
    for (const char *const *name = LIST("btrfs", "zfs", "ceph", "linstor", "truenas"); *name;
         name++)
        if (text_equal(driver, *name))
            return true;
    return false;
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
    for (size_t i = 0; i < json_array_size(pools); i++) {
        const json_t *pool = json_array_get(pools, i);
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
        for (const char *const *key = LIST("type", "network", "nictype", "parent", "vlan", "mtu");
             *key; key++)
            json_object_set(nic, *key, json_object_get(device, *key));
    }
    return nic;
}

bool facts_check_pool(const json_t *facts, const char *host, const char *pool,
                      struct error *problem)
{
    const json_t *found = json_object_get(json_object_get(facts, "pools"), pool ? pool : "");
    AUTO_FREE char *remedy =
        mem_printf("Make one there with `incus storage create coppice btrfs size=100GiB`%s%s%s.",
                   found ? ", then run `coppice build TEMPLATE --with-parents --host " : "",
                   found ? host : "", found ? "`" : "");
    if (!found)
        return error_set(problem, remedy, "%s has no storage pool%s%s", host, pool ? " named " : "",
                         pool ? pool : "");
    return record_bool(found, "cow") ||
           error_set(problem, remedy,
                     "the pool %s on %s is %s, which is not copy-on-write: each branch is a full "
                     "copy, slow to make",
                     pool, host, record_text(found, "driver"));
}

struct learning {
    struct channel *channel;
    json_t **result;
    json_t *facts, *devices, *nic;
    struct api_reply server, pools, profiles[2], members, warnings, network;
};

static void free_learning(struct learning *learning)
{
    struct api_reply *replies[] = {
        &learning->server,  &learning->pools,    &learning->profiles[0], &learning->profiles[1],
        &learning->members, &learning->warnings, &learning->network};
    for (size_t i = 0; i < COUNT(replies); i++)
        api_reply_free(replies[i]);
    json_decref(learning->facts);
    json_decref(learning->devices);
    json_decref(learning->nic);
}

/* For what a restricted user may not see. */
static struct api_request optional(struct api_reply *reply, bool outside_project)
{
    return (struct api_request){"cannot read the settings", .reply = reply, .tolerated = HTTP_ANY,
                                .outside_project = outside_project};
}

static void ask_server(struct job *job, struct learning *learning)
{
    api_call(learning->channel, job,
             (struct api_request){"cannot reach Incus", .reply = &learning->server}, "%s", "");
}

static void ask_details(struct job *job, struct learning *learning)
{
    struct channel *channel = learning->channel;
    struct utsname here;
    uname(&here);
    channel->refused = !facts_check_server(learning->server.metadata, here.machine, job_error(job));
    if (channel->refused)
        return;
    learning->facts = facts_of_server(learning->server.metadata);
    json_object_set_new(learning->facts, "own_architecture", json_string(here.machine));
    api_call(channel, job, optional(&learning->pools, false), "/storage-pools?recursion=1");
    for (size_t i = 0; i < COUNT(learning->profiles); i++)
        api_call(channel, job, optional(&learning->profiles[i], i), "/profiles/default");
    if (record_bool(learning->facts, "clustered"))
        api_call(channel, job, optional(&learning->members, true), "/cluster/members?recursion=1");
    if (record_text(learning->facts, "no_vm"))
        api_call(channel, job, optional(&learning->warnings, true), "/warnings?recursion=1");
}

static void choose_devices(struct job *job, struct learning *learning)
{
    const json_t *settings = learning->channel->settings;
    json_t *devices = learning->devices = json_array();
    const char *name;
    json_t *device;
    for (size_t i = 0; i < COUNT(learning->profiles); i++)
        json_object_foreach (json_object_get(learning->profiles[i].metadata, "devices"), name,
                             device)
            json_array_append(devices, device);
    /* A restricted user may read a pool, but not list them. */
    AUTO_FREE char *pool = api_escape(record_text_or(settings, "pool", usual_pool(devices)));
    if (learning->pools.refusal && *pool)
        api_call(learning->channel, job, optional(&learning->pools, false), "/storage-pools/%s",
                 pool);
    learning->nic = choose_nic(devices, record_text(settings, "network"));
    AUTO_FREE char *network = api_escape(record_text(learning->nic, "network"));
    if (*network)
        api_call(learning->channel, job, optional(&learning->network, false), "/networks/%s",
                 network);
}

static void conclude(struct job *job UNUSED, struct learning *learning)
{
    json_t *facts = learning->facts, *members = json_array(), *item;
    json_t *listed = learning->pools.metadata;
    json_auto_t *pools = json_is_array(listed) ? json_incref(listed) : json_pack("[O?]", listed);
    facts_choose_pool(facts, pools, learning->devices,
                      record_text(learning->channel->settings, "pool"));
    if (text_equal(record_text(learning->network.metadata, "type"), "bridge") ||
        text_equal(record_text(learning->nic, "nictype"), "bridged"))
        json_object_set_new(learning->nic, "security.port_isolation", json_string("true"));
    if (learning->nic && !learning->network.refusal)
        json_object_set(facts, "nic", learning->nic);
    size_t i;
    json_array_foreach (learning->members.metadata, i, item)
        json_array_append_new(members,
                              json_pack("{so so}", "name", safe(record_text(item, "server_name")),
                                        "status", safe(record_text(item, "status"))));
    json_object_set_new(facts, "members", members);
    json_array_foreach (learning->warnings.metadata, i, item)
        if (text_equal(record_text(item, "type"), "Instance type not operational"))
            json_object_set_new(facts, "no_vm", safe(record_text(item, "last_message")));
    json_decref(*learning->result);
    *learning->result = json_incref(facts);
}

ROUTINE(
    facts_learn_steps, struct learning,
    .steps = {{NULL, ask_server}, {NULL, ask_details}, {NULL, choose_devices}, {NULL, conclude}},
    .free_state = free_learning);

void facts_learn(struct channel *channel, struct job *job, json_t **facts)
{
    facts_learn_steps(job, (struct learning){channel, facts});
}
