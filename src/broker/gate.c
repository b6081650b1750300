#include "broker/gate.h"

#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "branch/trash.h"
#include "broker/allowance.h"
#include "broker/approvals.h"
#include "broker/budget.h"
#include "broker/common/journal.h"
#include "broker/common/protocol.h"
#include "broker/denial.h"
#include "broker/egress.h"
#include "broker/guest_setup.h"
#include "broker/keeper/authority.h"
#include "broker/policy/policy.h"
#include "broker/policy/settings.h"
#include "broker/sources.h"
#include "link/bridge.h"

#include <unistd.h>

enum { MOST_HELD = 50, FIRST_RESTART_MS = 100, LAST_RESTART_MS = 5000, MIRRORS_LAST_MS = 300000 };

enum { SAVE_TOKENS_MS = 5000 };

struct connection {
    int fd, port;
    char *host;
};

/* One branch's live state. */
struct gate_branch {
    struct branch *branch;
    struct policy policy;    /* as the broker has it; no document until then */
    uint64_t settings_stamp; /* of the config.yaml that went into it */
    int connections;
    struct held_rule *held;
    size_t held_count;
    json_t *once;
    struct connection *waiting; /* until we know the package sources that may allow them */
    size_t waiting_count;
    bool querying;
    bool unsaved; /* tokens that the branch's record does not have yet */
};

static struct gate_branch *state_of(struct gate *gate, struct branch *branch)
{
    for (size_t i = 0; i < gate->branch_count; i++)
        if (gate->branches[i]->branch == branch)
            return gate->branches[i];
    struct gate_branch *own = mem_alloc(sizeof *own);
    *own = (struct gate_branch){branch, .once = json_array()};
    return ARRAY_PUSH(gate->branches, gate->branch_count) = own;
}

static void show(struct branch *branch, struct maybe_int *shown, int64_t number)
{
    if (!shown->known || shown->value != number)
        core_changed(branch->core);
    *shown = (struct maybe_int)KNOWN(number);
}

/* Whether the policy has an answer for such a request to the place that a held rule names. */
static bool is_decided(const struct policy *policy, const char *held, const char *method)
{
    AUTO_RULE struct rule rule = {0};
    rule_parse(held, &rule, NULL);
    struct policy_request request = {rule.host, rule.port ? rule.port : 443, method, "/"};
    return policy_request(policy, &request) != ACCESS_UNLISTED || policy_route(policy, &request);
}

static void show_held(const struct gate_branch *own)
{
    show(own->branch, &egress_listing(own->branch)->held, (int64_t)own->held_count);
}

static void drop_held(struct gate_branch *own, size_t index)
{
    held_rule_free(&own->held[index]);
    ARRAY_REMOVE(own->held, own->held_count, index);
}

static void hold(struct gate_branch *own, const char *rule)
{
    AUTO_RULE struct rule parsed = {0}; /* one key allows it, so it must be one host */
    if (!rule || strchr(rule, '*') || !rule_parse(rule, &parsed, NULL))
        return;
    size_t at = 0;
    while (at < own->held_count && !text_equal(own->held[at].rule, rule))
        at++;
    if (at == own->held_count)
        ARRAY_PUSH(own->held, own->held_count) =
            (struct held_rule){mem_strdup(rule), .upload = is_decided(&own->policy, rule, "GET")};
    own->held[at].count++;
    own->held[at].time = time(NULL);
    if (own->held_count > MOST_HELD)
        drop_held(own, 0);
    show_held(own);
}

/* A message from the broker; protocol.h says which members each kind has. */
struct report {
    const char *branch, *rule;
    int64_t tokens, charged, traffic, requests;
    int closed;
};
CODEC(report, FIELD(branch), FIELD(rule), FIELD(tokens), FIELD(charged), FIELD(traffic),
      FIELD(requests), FIELD(closed));

static void take_report(struct gate_branch *own, const struct report *report)
{
    struct branch *branch = own->branch;
    egress_settings(branch)->tokens += report->tokens;
    budget_charge(branch, report->charged);
    own->connections -= report->closed;
    branch->brokered += report->traffic;
    own->unsaved |= report->tokens != 0;
    show(branch, &egress_listing(branch)->requests, report->requests);
    show(branch, &egress_listing(branch)->tokens, egress_settings(branch)->tokens);
}

static void save_tokens(uv_timer_t *timer)
{
    const struct gate *gate = timer->data;
    for (size_t i = 0; i < gate->branch_count; i++) {
        struct gate_branch *own = gate->branches[i];
        if (own->unsaved && !own->branch->internal)
            own->unsaved = !branch_save_if_recorded(own->branch, NULL);
    }
}

static size_t on_message(void *user, const char *bytes, size_t length)
{
    struct gate *gate = user;
    enum broker_message type = 0;
    json_auto_t *message = NULL;
    size_t used = broker_receive(bytes, length, &type, &message);
    broker_make_safe(message, TEXT_KEEP_NEWLINES);
    PARSED(report, report, message);
    struct branch *branch = used ? branch_by_id(gate->core, report.branch) : NULL;
    if (branch && type == BROKER_DENIAL)
        denial_emit(branch, message);
    if (branch && type == BROKER_HELD)
        hold(state_of(gate, branch), report.rule);
    if (branch && type == BROKER_LIMITS)
        allowance_hear(branch, message);
    if (branch)
        approvals_hear(branch, type, message);
    if (branch && type == BROKER_REPORT) {
        take_report(state_of(gate, branch), &report);
        if (report.tokens)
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
    launch_stop(&gate->launch);
    for (size_t i = 0; i < gate->branch_count; i++) {
        struct gate_branch *own = gate->branches[i];
        policy_free(&own->policy);
        approvals_drop(own->branch);
        own->connections = own->waiting_count;
        show(own->branch, &egress_listing(own->branch)->requests, 0);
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
    AUTO_ERROR struct error error = {0};
    gate->started = uv_now(gate->core->loop);
    int fd = launch_start(&gate->launch, gate->core->loop, gate->core->paths, &error);
    if (fd >= 0) {
        gate->broker = wire_new(gate->core->loop, fd, &events, gate);
    } else {
        log_line("cannot start the broker: %s", error.message);
        on_broker_gone(gate);
    }
}

json_t *gate_policy(struct branch *branch)
{
    json_t *document = egress_policy(branch, gate_of(branch->core)->mirrors);
    approvals_add_to_policy(branch, document);
    budget_add_to_policy(branch, document);
    return document;
}

static void send_policy(struct gate *gate, struct gate_branch *own)
{
    policy_free(&own->policy);
    if (!gate->broker)
        return;
    own->settings_stamp = settings_stamp(gate->core->paths);
    json_t *document = gate_policy(own->branch);
    json_object_set_new(document, "proxy", gate->proxy ? json_string(gate->proxy) : json_null());
    policy_load(&own->policy, document);
    launch_send(&gate->launch, gate->broker, BROKER_POLICY, document, -1);
}

static bool use_grant(struct gate_branch *own, const struct connection *call)
{
    for (size_t i = 0; i < json_array_size(own->once); i++) {
        AUTO_RULE struct rule rule = {0};
        if (rule_parse(json_string_value(json_array_get(own->once, i)), &rule, NULL) &&
            rule_covers(&rule, call->host, call->port))
            return json_array_remove(own->once, i) == 0;
    }
    return false;
}

/* Takes the call. With no broker, it is closed. */
static void hand_over(struct gate *gate, struct gate_branch *own, struct connection call)
{
    if (gate->broker)
        launch_send(&gate->launch, gate->broker, BROKER_CONNECT,
                    json_pack("{ss ss si sb}", "branch", own->branch->id, "host", call.host, "port",
                              call.port, "granted", use_grant(own, &call)),
                    file_take(&call.fd));
    else
        own->connections--;
    file_close(&call.fd);
    free(call.host);
}

struct sources_job {
    struct gate *gate;
    char *machine; /* a build's, or NULL to ask the host */
    struct buf output;
    int ignored_status;
};

static void run_query(struct job *job, struct sources_job *query)
{
    struct branch *machine = branch_by_id(query->gate->core, query->machine);
    if (machine)
        sources_query(job, machine);
    else if (!query->machine)
        job_spawn(job, &(struct proc_spec){SOURCES_COMMAND, .cwd = "/"},
                  (struct job_capture){"cannot list the package sources", &query->output,
                                       &query->ignored_status});
}

/* Runs however the job ended, and hands the waiting connections to the broker. */
static void end_query(struct sources_job *query)
{
    struct gate *gate = query->gate;
    if (!query->machine) {
        json_decref(gate->mirrors);
        gate->mirrors = json_array();
        gate->mirrors_job = NULL;
        mem_replace(&gate->proxy, NULL);
        sources_parse(buf_text(&query->output), gate->mirrors, &gate->proxy);
    }
    for (size_t i = 0; i < gate->branch_count; i++) {
        struct gate_branch *own = gate->branches[i];
        own->querying &= !text_equal(own->branch->id, query->machine);
        if (own->querying || !gate->mirrors || !(own->policy.document || own->waiting_count))
            continue;
        send_policy(gate, own);
        for (size_t k = 0; k < own->waiting_count; k++)
            hand_over(gate, own, own->waiting[k]);
        own->waiting_count = 0;
    }
    free(query->machine);
    buf_free(&query->output);
}

ROUTINE(query_steps, struct sources_job, .steps = {{NULL, run_query}}, .free_state = end_query);

static struct job *start_query(struct gate *gate, const char *machine)
{
    struct job *job = job_new(gate->core->jobs, NULL, NULL, NULL);
    query_steps(job, (struct sources_job){gate, mem_strdup(machine)});
    return job;
}

static void query_host(struct gate *gate)
{
    uint64_t now = uv_now(gate->core->loop);
    if (!gate->mirrors_job && (!gate->mirrors || now - gate->mirrors_time > MIRRORS_LAST_MS)) {
        gate->mirrors_time = now;
        gate->mirrors_job = start_query(gate, NULL);
    }
}

void gate_await_mirrors(struct core *core, struct job *job)
{
    struct gate *gate = gate_of(core);
    query_host(gate);
    if (gate->mirrors_job)
        job_await(job, gate->mirrors_job);
}

void gate_called(struct branch *branch, const struct link_call *call)
{
    struct gate *gate = gate_of(branch->core);
    struct gate_branch *own = state_of(gate, branch);
    if (!gate->broker && !uv_is_active((uv_handle_t *)gate->restart) &&
        guest_setup_is_needed(branch))
        start_broker(gate->restart);
    if (!gate->broker || !guest_setup_is_needed(branch) || own->connections >= LINK_MAX_CALLS) {
        link_refuse(branch->link, call);
        return;
    }
    int fd = bridge_accept(gate->core->loop, branch->link, call);
    if (fd < 0)
        return;
    own->connections++;
    char *host = rule_clean_host(call->host);
    struct connection accepted = {fd, call->port, host ? host : mem_strdup("")};
    query_host(gate);
    if (!text_equal(record_text(own->policy.document, "name"), branch->name) ||
        own->settings_stamp != settings_stamp(gate->core->paths))
        send_policy(gate, own);
    bool unlisted =
        policy_connection(&own->policy, accepted.host, call->port, false) == ACCESS_UNLISTED;
    if (unlisted && branch->internal && !own->querying) {
        own->querying = true;
        start_query(gate, branch->id);
    }
    if (!gate->mirrors || (unlisted && own->querying))
        ARRAY_PUSH(own->waiting, own->waiting_count) = accepted;
    else
        hand_over(gate, own, accepted);
}

static void set_fault(struct branch *branch, const char *fault)
{
    if (fault && !text_equal(fault, egress_listing(branch)->network_fault)) {
        log_line("%s has no network: %s", branch->name, fault);
        mem_replace(&egress_listing(branch)->network_fault, fault);
    }
}

void gate_linked(struct branch *branch)
{
    AUTO_ERROR struct error error = {0};
    mem_replace(&egress_listing(branch)->network_fault, NULL);
    egress_show_credentials(branch);
    if (guest_setup_is_needed(branch) && !guest_setup_send(branch, &error))
        set_fault(branch, error.message);
}

void gate_branch_changed(struct branch *branch)
{
    int64_t tokens = egress_settings(branch)->tokens;
    if (tokens)
        show(branch, &egress_listing(branch)->tokens, tokens);
    if (!egress_listing(branch)->has_credentials)
        egress_show_credentials(branch);
    set_fault(branch, link_egress_fault(branch->link));
}

/* Drops the held rules that the policy now decides. */
static void release_held(struct gate_branch *own)
{
    json_auto_t *document = gate_policy(own->branch);
    struct policy policy;
    policy_load(&policy, document);
    rules_add(&policy.allow, own->once);
    rules_add(&policy.allow, json_object_get(document, "ask"));
    for (size_t i = own->held_count; i-- > 0;)
        if (is_decided(&policy, own->held[i].rule, own->held[i].upload ? "PUT" : "GET"))
            drop_held(own, i);
    policy_free(&policy);
    show_held(own);
}

void gate_refresh(struct core *core, struct branch *branch)
{
    struct gate *gate = gate_of(core);
    for (size_t i = 0; i < core->branch_count; i++) {
        struct branch *each = core->branches[i];
        if ((branch && each != branch) || each->network == NETWORK_AIRGAP)
            continue;
        struct gate_branch *own = state_of(gate, each);
        if (own->policy.document)
            send_policy(gate, own);
        release_held(own);
        if (each->link)
            gate_linked(each);
        else
            egress_show_credentials(each);
    }
}

void gate_grant_once(struct branch *branch, const char *rule)
{
    struct gate_branch *own = state_of(gate_of(branch->core), branch);
    json_array_append_new(own->once, json_string(rule));
    release_held(own);
}

void gate_decide(struct branch *branch, const char *id, bool approved)
{
    struct gate *gate = gate_of(branch->core);
    if (gate->broker)
        broker_send(gate->broker, BROKER_DECISION,
                    json_pack("{ss ss sb}", "branch", branch->id, "id", id, "approved", approved),
                    -1);
}

json_t *gate_held(struct branch *branch)
{
    const struct gate_branch *own = state_of(gate_of(branch->core), branch);
    json_t *held = json_array();
    EACH (rule, own->held, own->held_count)
        json_array_append_new(held, held_rule_write_all(rule));
    return held;
}

int gate_broker_pid(const struct core *core)
{
    return gate_of(core)->launch.broker_pid;
}

static void remove_state(struct gate *gate, size_t index)
{
    struct gate_branch *own = gate->branches[index];
    ARRAY_REMOVE(gate->branches, gate->branch_count, index);
    EACH (call, own->waiting, own->waiting_count) {
        close(call->fd);
        free(call->host);
    }
    policy_free(&own->policy);
    while (own->held_count)
        drop_held(own, 0);
    free(own->held);
    json_decref(own->once);
    free(own->waiting);
    free(own);
}

void gate_branch_removed(struct branch *branch)
{
    struct gate *gate = gate_of(branch->core);
    for (size_t i = gate->branch_count; i-- > 0;)
        if (gate->branches[i]->branch == branch)
            remove_state(gate, i);
    bool in_trash = trash_find(gate->core, branch->id);
    if (gate->broker)
        launch_send(&gate->launch, gate->broker, BROKER_FORGET,
                    json_pack("{ss sb}", "branch", branch->id, "in_trash", in_trash), -1);
    if (!in_trash)
        journal_remove(gate->core->paths, branch->id);
}

bool gate_open(struct core *core, struct error *error UNUSED)
{
    struct gate *gate = gate_of(core);
    *gate = (struct gate){core, .restart = loop_timer(core->loop, gate),
                          .save_timer = loop_timer(core->loop, gate)};
    /* Made now if it is new, so that syncing it holds up no keystroke. A branch reports any fault.
     */
    AUTO_BUF struct buf unused = {0};
    authority_describe(core->paths, &unused, &unused, NULL);
    for (size_t i = 0; i < core->branch_count; i++)
        gate_branch_changed(core->branches[i]); /* which lists its accounts and its tokens */
    return true;
}

void gate_close(struct core *core)
{
    struct gate *gate = gate_of(core);
    save_tokens(gate->save_timer);
    while (gate->branch_count)
        remove_state(gate, 0);
    wire_free(gate->broker);
    launch_stop(&gate->launch);
    loop_drop(gate->restart);
    loop_drop(gate->save_timer);
    json_decref(gate->mirrors);
    free(gate->proxy);
    free(gate->branches);
}
