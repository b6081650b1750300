/* The broker's process: the only way out of a branch. It is confined; see keeper.h for the rest. */
#include "broker/relay/broker.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/common/protocol.h"
#include "broker/relay/confine.h"
#include "broker/relay/flow.h"
#include "broker/relay/intercept.h"
#include "broker/relay/keeper_call.h"
#include "broker/relay/secrets.h"
#include "broker/relay/tls.h"

#include <stdio.h>
#include <unistd.h>

enum { REPORT_MS = 50, IDLE_REPORT_MS = 250 };

static void report(uv_timer_t *timer)
{
    struct broker *broker = timer->data;
    for (size_t i = 0; i < broker->branch_count; i++) {
        struct broker_branch *branch = broker->branches[i];
        for (size_t k = 0; k < branch->flow_count; k++)
            flow_count(branch->flows[k]);
        if (branch->flow_count)
            loop_soon(timer, report, branch->traffic ? REPORT_MS : IDLE_REPORT_MS);
        if (branch->changed || branch->traffic)
            broker_send(broker->server, BROKER_REPORT,
                        json_pack("{ss sI si si sI sI}", "branch", branch->id, "traffic",
                                  (json_int_t)branch->traffic, "requests", branch->requests,
                                  "closed", branch->closed, "tokens", (json_int_t)branch->tokens,
                                  "charged", (json_int_t)branch->charged),
                        -1);
        branch->changed = false;
        branch->closed = 0;
        branch->tokens = branch->charged = 0;
        branch->traffic = 0;
    }
}

/* The server counts connections too, and must not lag far enough behind to refuse good ones. */
void broker_report_soon(struct broker_branch *branch)
{
    enum { MOST_UNREPORTED = 32 };
    branch->changed = true;
    if (branch->closed >= MOST_UNREPORTED)
        report(branch->broker->report_timer);
    else
        loop_soon(branch->broker->report_timer, report, REPORT_MS);
}

void broker_log(struct broker_branch *branch, const struct journal_entry *entry)
{
    if (branch->journal < 0 || journal_is_full(branch->journal)) {
        file_close(&branch->journal);
        struct keeper_request request = {branch->broker->serial, .branch = branch->id};
        json_decref(keeper_call(KEEPER_JOURNAL, &request, &branch->journal));
    }
    journal_add(branch->journal, entry);
}

SSL *broker_serve_tls(struct broker *broker, const char *host)
{
    return tls_serve(broker->tls, host);
}

SSL *broker_connect_tls(struct broker *broker, const char *host)
{
    return tls_connect(broker->tls, host);
}

/* Backwards, since a flow may end. */
static void review_flows(struct broker_branch *branch)
{
    for (size_t i = branch->flow_count; i-- > 0;)
        flow_review(branch->flows[i]);
}

static void apply_policy(struct broker_branch *branch)
{
    policy_free(&branch->policy);
    policy_load(&branch->policy, branch->document);
    rules_add(&branch->policy.allow, branch->broker->allow);
    review_flows(branch);
}

static void refresh_settings(struct broker *broker, int64_t stamp)
{
    if (stamp == broker->settings_stamp && !broker->bad_settings.message)
        return;
    broker->settings_stamp = stamp;
    json_auto_t *answer =
        keeper_call(KEEPER_SETTINGS, &(struct keeper_request){broker->serial}, NULL);
    PARSED(keeper_settings, settings, answer);
    json_decref(broker->allow);
    broker->allow = json_incref(settings.allow);
    tls_forget_roots(broker->tls);
    error_clear(&broker->bad_settings);
    if (!settings.valid)
        error_set(&broker->bad_settings, NULL, "config.yaml is not valid");
    for (size_t i = 0; settings.valid && i < broker->branch_count; i++)
        apply_policy(broker->branches[i]);
}

static size_t on_news(void *user, const char *bytes, size_t length)
{
    struct broker *broker = user;
    enum keeper_message type = 0;
    json_auto_t *message = NULL;
    size_t used = keeper_receive(bytes, length, &type, &message);
    if (type == KEEPER_DIALLED) {
        dial_finish(broker, message);
    } else if (type == KEEPER_SETTLED) {
        secrets_forget(broker);
        for (size_t i = 0; i < broker->branch_count; i++)
            review_flows(broker->branches[i]);
    }
    return used;
}

static void set_policy(struct broker *broker, struct broker_branch *branch, json_t *document)
{
    if (!branch) {
        branch = ARRAY_PUSH(broker->branches, broker->branch_count) = mem_alloc(sizeof *branch);
        *branch = (struct broker_branch){broker, mem_strdup(record_text(document, "branch")),
                                         .journal = -1};
    }
    secrets_forget(broker);
    json_decref(branch->document);
    branch->document = json_incref(document);
    apply_policy(branch);
}

static void remove_branch(struct broker *broker, size_t index)
{
    struct broker_branch *branch = broker->branches[index];
    while (branch->flow_count)
        flow_close(branch->flows[branch->flow_count - 1]);
    secrets_forget(broker);
    ARRAY_REMOVE(broker->branches, broker->branch_count, index);
    policy_free(&branch->policy);
    json_decref(branch->document);
    file_close(&branch->journal);
    free(branch->flows);
    free(branch->id);
    free(branch);
}

static size_t on_message(void *user, const char *bytes, size_t length)
{
    struct broker *broker = user;
    enum broker_message type = 0;
    json_auto_t *message = NULL;
    size_t used = broker_receive(bytes, length, &type, &message);
    const char *id = record_text(message, "branch");
    size_t index = 0;
    while (index < broker->branch_count && !text_equal(broker->branches[index]->id, id))
        index++;
    struct broker_branch *branch = index < broker->branch_count ? broker->branches[index] : NULL;
    AUTO_FD int fd = type == BROKER_CONNECT ? wire_take_fd(broker->server) : -1;
    broker->serial = MAX(broker->serial, record_int(message, "serial"));
    if (type == BROKER_POLICY) {
        set_policy(broker, branch, message);
    } else if (type == BROKER_CONNECT && branch) {
        refresh_settings(broker, record_int(message, "settings"));
        flow_open(branch, file_take(&fd), record_text(message, "host"),
                  (int)record_int(message, "port"), record_bool(message, "granted"));
    } else if (type == BROKER_DECISION && branch) {
        intercept_decide(branch, record_text(message, "id"), record_bool(message, "approved"));
    } else if (type == BROKER_FORGET && branch) {
        remove_branch(broker, index);
    }
    return used;
}

static void on_gone(void *user)
{
    uv_stop(&((struct broker *)user)->loop);
}

static bool start(struct broker *broker, struct error *error)
{
    static const struct wire_events from_server = {on_message, on_gone};
    static const struct wire_events from_keeper = {on_news, on_gone};
    if (!(broker->tls = tls_new()))
        return error_set(error, NULL, "OpenSSL cannot start");
    if (!broker_confine(error))
        return false;
    int failure = uv_loop_init(&broker->loop), news;
    if (failure)
        return error_set(error, NULL, "libuv cannot start (%s)", uv_strerror(failure));
    json_decref(keeper_call(KEEPER_HELLO, &(struct keeper_request){0}, &news));
    if (news < 0)
        return error_set(error, NULL, "too many files are open");
    broker->report_timer = loop_timer(&broker->loop, broker);
    broker->server = wire_new(&broker->loop, BROKER_FD, &from_server, broker);
    broker->keeper = wire_new(&broker->loop, news, &from_keeper, broker);
    wire_accept_fds(broker->server);
    wire_accept_fds(broker->keeper);
    return true;
}

int broker_main(void)
{
    keeper_hide_memory();
    signal(SIGPIPE, SIG_IGN);
    closefrom(KEEPER_FD + 1); /* whatever the server was started with */
    struct broker broker = {0};
    struct error error = {0};
    if (start(&broker, &error))
        uv_run(&broker.loop, UV_RUN_DEFAULT);
    else
        fprintf(stderr, "%s\n", error.message);
    while (broker.branch_count) /* which logs what is cut short */
        remove_branch(&broker, 0);
    _exit(error.message != NULL); /* libraries' exit handlers expect more than the filter allows */
}
