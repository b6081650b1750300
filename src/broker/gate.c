#include "broker/gate.h"

#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "branch/trash.h"
#include "broker/egress.h"
#include "broker/journal.h"
#include "broker/outfit.h"
#include "broker/policy.h"
#include "broker/preset.h"
#include "broker/protocol.h"
#include "broker/sources.h"
#include "link/bridge.h"

#include <unistd.h>

enum { MOST_HELD = 50, FIRST_RESTART_MS = 100, LAST_RESTART_MS = 5000, MIRRORS_LAST_MS = 300000 };

enum { SAVE_TOKENS_MS = 5000 };

struct call {
    int fd, port;
    char *host;
};

/* One branch's live state. */
struct outlet {
    struct branch *branch;
    struct policy policy; /* as the broker has it; no document until then */
    int connections;
    json_t *held, *once;
    struct call *waiting; /* until we know the package sources that may allow them */
    size_t waiting_count;
    bool learning;
    bool counted; /* tokens that the branch's record does not have yet */
};

struct gate {
    struct core *core;
    struct wire *broker;
    int pid;
    uv_timer_t *restart, *save_timer;
    uint64_t started, restart_ms;
    json_t *mirrors; /* NULL until the host has been asked */
    char *proxy;
    uint64_t mirrors_asked;
    struct job *survey;
    struct outlet **outlets;
    size_t outlet_count;
};

static struct outlet *find_outlet(struct gate *gate, struct branch *branch)
{
    for (size_t i = 0; i < gate->outlet_count; i++)
        if (gate->outlets[i]->branch == branch)
            return gate->outlets[i];
    struct outlet *outlet = mem_alloc(sizeof *outlet);
    *outlet = (struct outlet){branch, .held = json_array(), .once = json_array()};
    return ARRAY_PUSH(gate->outlets, gate->outlet_count) = outlet;
}

static void show(struct branch *branch, const char *key, int64_t number)
{
    if (json_object_get(branch->details, key) && record_int(branch->details, key) == number)
        return;
    json_object_set_new(branch->details, key, json_integer(number));
    core_changed(branch->core);
}

/* Whether the policy has an answer for such a request to the place that a held rule names. */
static bool is_decided(const struct policy *policy, const char *held, const char *method)
{
    AUTO_RULE struct rule rule = {0};
    rule_parse(held, &rule, NULL);
    struct policy_request request = {rule.host, rule.port ? rule.port : 443, method, "/"};
    return policy_request(policy, &request) != ACCESS_UNLISTED || policy_route(policy, &request);
}

static void hold(struct outlet *outlet, const char *rule)
{
    int64_t count = 1;
    for (size_t i = json_array_size(outlet->held); i-- > 0;) {
        if (text_equal(record_text(json_array_get(outlet->held, i), "rule"), rule)) {
            json_t *entry = json_array_get(outlet->held, i);
            count += record_int(entry, "count");
            json_object_set_new(entry, "count", json_integer(count));
            json_object_set_new(entry, "time", json_integer(time(NULL)));
        }
    }
    if (count == 1)
        json_array_append_new(outlet->held, json_pack("{ss si sI sb}", "rule", rule, "count", 1,
                                                      "time", (json_int_t)time(NULL), "upload",
                                                      is_decided(&outlet->policy, rule, "GET")));
    if (json_array_size(outlet->held) > MOST_HELD)
        json_array_remove(outlet->held, 0);
    show(outlet->branch, "held", json_array_size(outlet->held));
}

static void take_report(struct outlet *outlet, const json_t *report)
{
    json_t *settings = egress_settings(outlet->branch);
    int64_t tokens = record_int(settings, "tokens") + record_int(report, "tokens");
    outlet->connections -= record_int(report, "closed");
    outlet->branch->brokered += record_int(report, "traffic");
    outlet->counted |= record_int(report, "tokens") != 0;
    json_object_set_new(settings, "tokens", json_integer(tokens));
    show(outlet->branch, "requests", record_int(report, "requests"));
    show(outlet->branch, "tokens", tokens);
}

static void save_tokens(uv_timer_t *timer)
{
    const struct gate *gate = timer->data;
    for (size_t i = 0; i < gate->outlet_count; i++) {
        struct outlet *outlet = gate->outlets[i];
        if (outlet->counted && !outlet->branch->internal)
            outlet->counted = !branch_save_if_recorded(outlet->branch, NULL);
    }
}

static size_t on_message(void *user, const char *bytes, size_t length)
{
    struct gate *gate = user;
    enum broker_message type = 0;
    json_auto_t *message = NULL;
    size_t used = broker_receive(bytes, length, &type, &message);
    struct branch *branch = used ? branch_by_id(gate->core, record_text(message, "branch")) : NULL;
    if (branch && type == BROKER_HELD)
        hold(find_outlet(gate, branch), record_text(message, "rule"));
    if (branch && type == BROKER_REPORT) {
        take_report(find_outlet(gate, branch), message);
        if (record_int(message, "tokens"))
            loop_soon(gate->save_timer, save_tokens, SAVE_TOKENS_MS);
    }
    return used;
}

static void start_broker(uv_timer_t *timer);

static void on_broker_gone(void *user)
{
    struct gate *gate = user;
    log_line("the broker has ended; nothing gets out until it is back");
    wire_free(gate->broker);
    gate->broker = NULL;
    gate->pid = 0;
    for (size_t i = 0; i < gate->outlet_count; i++) {
        policy_free(&gate->outlets[i]->policy);
        gate->outlets[i]->connections = gate->outlets[i]->waiting_count;
        show(gate->outlets[i]->branch, "requests", 0);
    }
    bool was_healthy = uv_now(gate->core->loop) - gate->started > LAST_RESTART_MS;
    gate->restart_ms =
        CLAMP(was_healthy ? 0 : gate->restart_ms * 2, FIRST_RESTART_MS, LAST_RESTART_MS);
    uv_timer_start(gate->restart, start_broker, gate->restart_ms, 0);
}

static void start_broker(uv_timer_t *timer)
{
    static const struct wire_events events = {on_message, on_broker_gone};
    struct gate *gate = timer->data;
    int ends[2] = {-1, -1};
    AUTO_ERROR struct error error = {0};
    gate->started = uv_now(gate->core->loop);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0 &&
        proc_detach(gate->core->loop,
                    &(struct proc_spec){LIST(PROC_SELF, "__broker"), .stdout_fd = STDERR_FILENO,
                                        .fd3 = ends[1]},
                    &gate->pid, &error)) {
        gate->broker = wire_new(gate->core->loop, file_take(&ends[0]), &events, gate);
    } else {
        log_line("cannot start the broker: %s", error.message ? error.message : "no socket");
        on_broker_gone(gate);
    }
    file_close(&ends[0]);
    file_close(&ends[1]);
}

json_t *gate_policy(const struct gate *gate, struct branch *branch)
{
    return egress_policy(branch, gate->mirrors);
}

static void send_policy(struct gate *gate, struct outlet *outlet)
{
    policy_free(&outlet->policy);
    if (!gate->broker)
        return;
    json_t *document = gate_policy(gate, outlet->branch);
    json_object_set_new(document, "proxy", gate->proxy ? json_string(gate->proxy) : json_null());
    policy_load(&outlet->policy, document);
    broker_send(gate->broker, BROKER_POLICY, document, -1);
}

static bool use_grant(struct outlet *outlet, const struct call *call)
{
    for (size_t i = 0; i < json_array_size(outlet->once); i++) {
        AUTO_RULE struct rule rule = {0};
        if (rule_parse(json_string_value(json_array_get(outlet->once, i)), &rule, NULL) &&
            rule_covers(&rule, call->host, call->port))
            return json_array_remove(outlet->once, i) == 0;
    }
    return false;
}

/* Takes the call. With no broker, it is closed. */
static void hand_over(struct gate *gate, struct outlet *outlet, struct call call)
{
    if (gate->broker)
        broker_send(gate->broker, BROKER_CONNECT,
                    json_pack("{ss ss si sb}", "branch", outlet->branch->id, "host", call.host,
                              "port", call.port, "granted", use_grant(outlet, &call)),
                    file_take(&call.fd));
    else
        outlet->connections--;
    file_close(&call.fd);
    free(call.host);
}

struct inquiry {
    struct gate *gate;
    char *machine; /* a build's, or NULL to ask the host */
    struct buf output;
    int ignored_status;
};

static void inquire(struct job *job, void *state)
{
    struct inquiry *inquiry = state;
    struct branch *machine = branch_by_id(inquiry->gate->core, inquiry->machine);
    if (machine)
        sources_learn(job, machine);
    else if (!inquiry->machine)
        job_spawn(job, &(struct proc_spec){sources_command((const char *[4]){0}), .cwd = "/"},
                  (struct job_capture){"cannot list the package sources", &inquiry->output,
                                       &inquiry->ignored_status});
}

/* However the job ended, those who waited go on. */
static void end_inquiry(void *state)
{
    struct inquiry *inquiry = state;
    struct gate *gate = inquiry->gate;
    if (!inquiry->machine) {
        json_decref(gate->mirrors);
        gate->mirrors = json_array();
        gate->survey = NULL;
        mem_replace(&gate->proxy, NULL);
        sources_parse(buf_text(&inquiry->output), gate->mirrors, &gate->proxy);
    }
    for (size_t i = 0; i < gate->outlet_count; i++) {
        struct outlet *outlet = gate->outlets[i];
        outlet->learning &= !text_equal(outlet->branch->id, inquiry->machine);
        if (outlet->learning || !gate->mirrors ||
            !(outlet->policy.document || outlet->waiting_count))
            continue;
        send_policy(gate, outlet);
        for (size_t k = 0; k < outlet->waiting_count; k++)
            hand_over(gate, outlet, outlet->waiting[k]);
        outlet->waiting_count = 0;
    }
    free(inquiry->machine);
    buf_free(&inquiry->output);
}

static struct job *start_inquiry(struct gate *gate, const char *machine)
{
    static const struct step steps[] = {{NULL, inquire}, {0}};
    static const struct routine routine = {sizeof(struct inquiry), steps,
                                           .free_state = end_inquiry};
    struct job *job = job_new(gate->core->jobs, NULL, NULL, NULL);
    *(struct inquiry *)job_call(job, &routine) = (struct inquiry){gate, mem_strdup(machine)};
    return job;
}

static void survey_host(struct gate *gate)
{
    uint64_t now = uv_now(gate->core->loop);
    if (!gate->survey && (!gate->mirrors || now - gate->mirrors_asked > MIRRORS_LAST_MS)) {
        gate->mirrors_asked = now;
        gate->survey = start_inquiry(gate, NULL);
    }
}

void gate_await_mirrors(struct gate *gate, struct job *job)
{
    survey_host(gate);
    if (gate->survey)
        job_await(job, gate->survey);
}

void gate_called(struct gate *gate, struct branch *branch, const struct link_call *call)
{
    struct outlet *outlet = find_outlet(gate, branch);
    if (!gate->broker && !uv_is_active((uv_handle_t *)gate->restart) && outfit_is_needed(branch))
        start_broker(gate->restart);
    if (!gate->broker || !outfit_is_needed(branch) || outlet->connections >= LINK_MAX_CALLS) {
        link_refuse(branch->link, call);
        return;
    }
    int fd = bridge_accept(gate->core->loop, branch->link, call);
    if (fd < 0)
        return;
    outlet->connections++;
    char *host = rule_clean_host(call->host);
    struct call accepted = {fd, call->port, host ? host : mem_strdup("")};
    survey_host(gate);
    if (!text_equal(record_text(outlet->policy.document, "name"), branch->name))
        send_policy(gate, outlet);
    bool unlisted =
        policy_connection(&outlet->policy, accepted.host, call->port, false) == ACCESS_UNLISTED;
    if (unlisted && branch->internal && !outlet->learning) {
        outlet->learning = true;
        start_inquiry(gate, branch->id);
    }
    if (!gate->mirrors || (unlisted && outlet->learning))
        ARRAY_PUSH(outlet->waiting, outlet->waiting_count) = accepted;
    else
        hand_over(gate, outlet, accepted);
}

static void set_fault(struct branch *branch, const char *fault)
{
    if (fault && !text_equal(fault, record_text(branch->details, "network_fault"))) {
        log_line("%s has no network: %s", branch->name, fault);
        json_object_set_new(branch->details, "network_fault", json_string(fault));
    }
}

void gate_linked(struct branch *branch)
{
    AUTO_ERROR struct error error = {0};
    json_object_del(branch->details, "network_fault");
    egress_show_credentials(branch);
    if (outfit_is_needed(branch) && !outfit_send(branch, &error))
        set_fault(branch, error.message);
}

void gate_branch_changed(struct branch *branch)
{
    int64_t tokens = record_int(json_object_get(branch->settings, "egress"), "tokens");
    if (tokens)
        show(branch, "tokens", tokens);
    if (!json_object_get(branch->details, "credentials"))
        egress_show_credentials(branch);
    set_fault(branch, link_egress_fault(branch->link));
}

/* What the rules now decide is no longer a question. */
static void release_held(struct gate *gate, struct outlet *outlet)
{
    json_auto_t *document = gate_policy(gate, outlet->branch);
    struct policy policy;
    policy_load(&policy, document);
    rules_add(&policy.allow, outlet->once);
    for (size_t i = json_array_size(outlet->held); i-- > 0;) {
        const json_t *entry = json_array_get(outlet->held, i);
        if (is_decided(&policy, record_text(entry, "rule"),
                       record_bool(entry, "upload") ? "PUT" : "GET"))
            json_array_remove(outlet->held, i);
    }
    policy_free(&policy);
    show(outlet->branch, "held", json_array_size(outlet->held));
}

void gate_refresh(struct gate *gate, struct branch *branch)
{
    for (size_t i = 0; i < gate->core->branch_count; i++) {
        struct branch *each = gate->core->branches[i];
        if ((branch && each != branch) || each->network == NETWORK_AIRGAP)
            continue;
        struct outlet *outlet = find_outlet(gate, each);
        if (outlet->policy.document)
            send_policy(gate, outlet);
        release_held(gate, outlet);
        if (each->link)
            gate_linked(each);
        else
            egress_show_credentials(each);
    }
}

void gate_grant_once(struct gate *gate, struct branch *branch, const char *rule)
{
    struct outlet *outlet = find_outlet(gate, branch);
    json_array_append_new(outlet->once, json_string(rule));
    release_held(gate, outlet);
}

json_t *gate_held(struct gate *gate, struct branch *branch)
{
    return find_outlet(gate, branch)->held;
}

int gate_broker_pid(const struct gate *gate)
{
    return gate->pid;
}

static void remove_outlet(struct gate *gate, size_t index)
{
    struct outlet *outlet = gate->outlets[index];
    ARRAY_REMOVE(gate->outlets, gate->outlet_count, index);
    for (size_t i = 0; i < outlet->waiting_count; i++) {
        close(outlet->waiting[i].fd);
        free(outlet->waiting[i].host);
    }
    policy_free(&outlet->policy);
    json_decref(outlet->held);
    json_decref(outlet->once);
    free(outlet->waiting);
    free(outlet);
}

void gate_branch_removed(struct gate *gate, const struct branch *branch)
{
    for (size_t i = gate->outlet_count; i-- > 0;)
        if (gate->outlets[i]->branch == branch)
            remove_outlet(gate, i);
    if (gate->broker)
        broker_send(gate->broker, BROKER_FORGET, json_pack("{ss}", "branch", branch->id), -1);
    if (!trash_find(gate->core, branch->id))
        journal_remove(gate->core->paths, branch->id);
}

void gate_branches_loaded(struct gate *gate)
{
    for (size_t i = 0; i < gate->core->branch_count; i++)
        egress_show_credentials(gate->core->branches[i]);
}

struct gate *gate_open(struct core *core)
{
    struct gate *gate = mem_alloc(sizeof *gate);
    *gate = (struct gate){core, .restart = loop_timer(core->loop, gate),
                          .save_timer = loop_timer(core->loop, gate)};
    return gate;
}

void gate_close(struct gate *gate)
{
    save_tokens(gate->save_timer);
    while (gate->outlet_count)
        remove_outlet(gate, 0);
    wire_free(gate->broker);
    loop_drop(gate->restart);
    loop_drop(gate->save_timer);
    json_decref(gate->mirrors);
    free(gate->proxy);
    free(gate->outlets);
    free(gate);
}
