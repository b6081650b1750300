/* The broker's process: the only holder of secrets, and the only way out of a branch. */
#include "broker/broker.h"

#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/authority.h"
#include "broker/flow.h"
#include "broker/protocol.h"
#include "broker/vault.h"

#include <fcntl.h>
#include <openssl/x509v3.h>
#include <sys/prctl.h>
#include <sys/resource.h>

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
                        json_pack("{ss sI si si sI}", "branch", branch->id, "traffic",
                                  (json_int_t)branch->traffic, "requests", branch->requests,
                                  "closed", branch->closed, "tokens", (json_int_t)branch->tokens),
                        -1);
        branch->changed = false;
        branch->closed = 0;
        branch->tokens = 0;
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

SSL *broker_serve_tls(struct broker *broker, const char *host)
{
    AUTO_ERROR struct error error = {0};
    if (!broker->authority && !(broker->authority = authority_open(&broker->paths, &error)))
        log_line("%s", error.message);
    return broker->authority ? authority_serve(broker->authority, host) : NULL;
}

SSL *broker_connect_tls(struct broker *broker, const char *host)
{
    if (!broker->upstream && (broker->upstream = SSL_CTX_new(TLS_client_method()))) {
        SSL_CTX_set_min_proto_version(broker->upstream, TLS1_2_VERSION);
        SSL_CTX_set_ciphersuites(broker->upstream, BROKER_CIPHERS);
        SSL_CTX_set_verify(broker->upstream, SSL_VERIFY_PEER, NULL);
        SSL_CTX_set_options(broker->upstream, SSL_OP_NO_RENEGOTIATION);
        SSL_CTX_set_default_verify_paths(broker->upstream);
        for (const char *const *path = strv_list(&broker->settings.extra_ca); *path; path++)
            if (!SSL_CTX_load_verify_file(broker->upstream, *path))
                log_line("broker.extra-ca: %s has no certificate", *path);
    }
    SSL *ssl = broker->upstream ? SSL_new(broker->upstream) : NULL;
    if (!ssl || !SSL_set1_host(ssl, host) || !SSL_set_tlsext_host_name(ssl, host)) {
        SSL_free(ssl);
        return NULL;
    }
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    SSL_set_connect_state(ssl);
    return ssl;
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
    rules_add(&branch->policy.allow, branch->broker->settings.allow);
    review_flows(branch);
}

static void refresh_settings(struct broker *broker)
{
    uint64_t stamp = settings_stamp(&broker->paths);
    if (stamp == broker->settings_stamp && !broker->bad_settings.message)
        return;
    broker->settings_stamp = stamp;
    settings_free(&broker->settings);
    error_clear(&broker->bad_settings);
    SSL_CTX_free(broker->upstream);
    broker->upstream = NULL;
    if (settings_load(&broker->settings, &broker->paths, broker->fallback_proxy,
                      &broker->bad_settings))
        for (size_t i = 0; i < broker->branch_count; i++)
            apply_policy(broker->branches[i]);
}

static void on_vault_settled(void *user)
{
    struct broker *broker = user;
    for (size_t i = 0; i < broker->branch_count; i++)
        review_flows(broker->branches[i]);
}

static void set_policy(struct broker *broker, struct broker_branch *branch, json_t *document)
{
    if (!branch) {
        branch = ARRAY_PUSH(broker->branches, broker->branch_count) = mem_alloc(sizeof *branch);
        *branch = (struct broker_branch){broker, mem_strdup(record_text(document, "branch")),
                                         .journal = -1};
    }
    if (!text_equal(broker->fallback_proxy, record_text(document, "proxy"))) {
        mem_replace(&broker->fallback_proxy, record_text(document, "proxy"));
        broker->settings_stamp = 0;
    }
    json_decref(branch->document);
    branch->document = json_incref(document);
    apply_policy(branch);
}

static void remove_branch(struct broker *broker, size_t index)
{
    struct broker_branch *branch = broker->branches[index];
    while (branch->flow_count)
        flow_close(branch->flows[branch->flow_count - 1]);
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
    if (type == BROKER_POLICY) {
        set_policy(broker, branch, message);
    } else if (type == BROKER_CONNECT && branch) {
        refresh_settings(broker);
        flow_open(branch, file_take(&fd), record_text(message, "host"),
                  (int)record_int(message, "port"), record_bool(message, "granted"));
    } else if (type == BROKER_FORGET && branch) {
        remove_branch(broker, index);
        journal_remove(&broker->paths, id);
    }
    return used;
}

static void on_server_gone(void *user)
{
    uv_stop(&((struct broker *)user)->loop);
}

static void finish(struct broker *broker)
{
    while (broker->branch_count)
        remove_branch(broker, 0);
    free(broker->branches);
    vault_free(broker->vault);
    wire_free(broker->server);
    loop_drop(broker->report_timer);
    loop_close(&broker->loop);
    authority_free(broker->authority);
    SSL_CTX_free(broker->upstream);
    settings_free(&broker->settings);
    error_clear(&broker->bad_settings);
    free(broker->fallback_proxy);
    paths_free(&broker->paths);
}

int broker_main(void)
{
    static const struct wire_events events = {on_message, on_server_gone};
    /* No core dump, and no debugger of the user's, sees a secret. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGPIPE, SIG_IGN);
    setenv("UV_THREADPOOL_SIZE", "32", 1); /* slow look-ups of one branch leave some for others */
    struct broker broker = {0};
    if (fcntl(BROKER_FD, F_SETFD, FD_CLOEXEC) < 0 || !paths_init(&broker.paths, NULL))
        return 1;
    uv_loop_init(&broker.loop);
    broker.vault = vault_new(&broker.loop, &broker.paths, on_vault_settled, &broker);
    broker.report_timer = loop_timer(&broker.loop, &broker);
    broker.server = wire_new(&broker.loop, BROKER_FD, &events, &broker);
    wire_accept_fds(broker.server);
    uv_run(&broker.loop, UV_RUN_DEFAULT);
#ifdef __SANITIZE_ADDRESS__
    prctl(PR_SET_DUMPABLE, 1); /* the leak checker is a debugger */
#endif
    finish(&broker);
    return 0;
}
