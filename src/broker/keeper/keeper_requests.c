/*
 * What the broker asks of the keeper. It may have been taken over by a guest, so it names no file,
 * command or address, and gets nothing that no branch's policy needs.
 */
#include "broker/keeper/keeper.h"

#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/common/journal.h"
#include "broker/common/protocol.h"
#include "broker/keeper/authority.h"
#include "broker/keeper/connector.h"
#include "broker/keeper/roots.h"
#include "link/frame.h"

enum {
    LONGEST_REQUEST = 1 << 20,
    MOST_BACKLOG = 64 << 10,
    MOST_DIALS = 16 * BROKER_MAX_CONNECTIONS
};

struct keeper_dial {
    struct keeper *keeper;
    int64_t id;
    struct connector *connector;
};

static bool is_clean_host(const char *host)
{
    AUTO_FREE char *clean = host ? rule_clean_host(host) : NULL;
    return clean && text_equal(clean, host);
}

static void send_result(struct keeper *keeper, int64_t id, const struct dial_result *result)
{
    keeper_send(keeper->news, KEEPER_DIALLED,
                PACK(keeper_dialled, id, result->problem, result->proxy_authorization,
                     result->refused, result->is_proxy),
                result->fd);
    wire_pause(keeper->news, wire_backlog(keeper->news) > MOST_BACKLOG);
}

static void forget_dial(struct keeper_dial *dial)
{
    ARRAY_REMOVE_VALUE(dial->keeper->dials, dial->keeper->dial_count, dial);
    free(dial);
}

static void on_dialled(void *user, const struct dial_result *result)
{
    struct keeper_dial *dial = user;
    send_result(dial->keeper, dial->id, result);
    forget_dial(dial);
}

static const char *why_not_dial(const struct keeper *keeper, const struct keeper_branch *branch,
                                const struct keeper_request *request)
{
    const char *host = request->host;
    int port = request->port;
    if (!is_clean_host(host) || port < 1 || port > UINT16_MAX)
        return "that is not a valid host and port";
    if (!keeper->valid_settings)
        return "the broker's settings in config.yaml are not valid";
    if (!branch || policy_connection(&branch->policy, host, port,
                                     rules_cover(&branch->granted, host, port)) < ACCESS_ALLOWED)
        return "the branch's policy does not allow it";
    return keeper->dial_count < MOST_DIALS ? NULL : "too many connections are being made";
}

static void start_dial(struct keeper *keeper, const struct keeper_request *request)
{
    if (!keeper->valid_settings) /* what was wrong may not have been in config.yaml itself */
        keeper_load_settings(keeper);
    const struct keeper_branch *branch = keeper_find_branch(keeper, request->branch);
    const char *problem = why_not_dial(keeper, branch, request);
    if (problem) {
        send_result(keeper, request->id, &(struct dial_result){-1, problem});
        return;
    }
    struct keeper_dial *dial = mem_alloc(sizeof *dial);
    struct connector_request place = {
        request->host, request->port,
        policy_may_be_private(&branch->policy, request->host, request->port), request->plain_http};
    *dial = (struct keeper_dial){
        keeper, request->id,
        connector_start(&keeper->loop, &keeper->settings, &place, on_dialled, dial)};
    ARRAY_PUSH(keeper->dials, keeper->dial_count) = dial;
}

static void cancel_dial(struct keeper_dial *dial)
{
    connector_cancel(dial->connector);
    forget_dial(dial);
}

/* The broker is cut off at once, and the server starts another. */
static size_t distrust(struct keeper *keeper, size_t length)
{
    log_line("the broker has made a request that it never should");
    keeper->distrusts = true;
    uv_stop(&keeper->loop);
    return length;
}

/* As a wire's `data`, with a request's limit. *type stays 0 for one that cannot be read. */
static size_t receive(struct keeper *keeper, const char *bytes, size_t length,
                      enum keeper_message *type, struct keeper_request *request)
{
    if (keeper->distrusts || frame_parse(bytes, length, LONGEST_REQUEST, &(struct frame){0}) < 0)
        return length;
    json_auto_t *message = NULL;
    size_t used = keeper_receive(bytes, length, type, &message);
    if (!json_is_object(message))
        *type = 0;
    *request = keeper_request_read(message);
    keeper_catch_up(keeper, request->serial);
    return used;
}

static size_t on_news(void *user, const char *bytes, size_t length)
{
    struct keeper *keeper = user;
    enum keeper_message type = 0;
    AUTO_STRUCT(keeper_request) request = {0};
    size_t used = receive(keeper, bytes, length, &type, &request);
    if (type == KEEPER_DIAL) {
        start_dial(keeper, &request);
    } else if (type == KEEPER_CANCEL) {
        for (size_t i = keeper->dial_count; i-- > 0;)
            if (keeper->dials[i]->id == request.id)
                cancel_dial(keeper->dials[i]);
    } else if (used) {
        return distrust(keeper, length);
    }
    return used;
}

static void on_news_drained(void *user)
{
    wire_pause(((struct keeper *)user)->news, false);
}

static void on_hung_up(void *user)
{
    keeper_quit(user);
}

static int open_news(struct keeper *keeper)
{
    static const struct wire_events events = {on_news, on_hung_up, on_news_drained};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return -1;
    keeper->news = wire_new(&keeper->loop, ends[0], &events, keeper);
    return ends[1];
}

static json_t *read_settings(struct keeper *keeper)
{
    keeper_load_settings(keeper);
    return PACK(keeper_settings, keeper->valid_settings, keeper->settings.allow);
}

static json_t *issue_leaf(struct keeper *keeper, const char *host)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUF struct buf pem = {0};
    if (!keeper->authority && !(keeper->authority = authority_open(&keeper->paths, &error)))
        log_line("%s", error.message);
    else if (!host)
        authority_add_leaf_key(keeper->authority, &pem);
    else if (is_clean_host(host))
        authority_add_leaf(keeper->authority, host, &pem);
    return json_pack("{ss}", "pem", buf_text(&pem));
}

static json_t *read_roots(const struct keeper *keeper, struct maybe_int hash)
{
    AUTO_BUF struct buf pem = {0};
    if (hash.known)
        roots_add_hashed((uint32_t)hash.value, &pem);
    else
        roots_add_files(&keeper->settings.extra_ca, &pem);
    return json_pack("{ss}", "pem", buf_text(&pem));
}

static struct secret *find_issued(struct keeper *keeper, const char *source)
{
    EACH (secret, keeper->issued, keeper->issued_count)
        if (text_equal(secret->source, source))
            return secret;
    return NULL;
}

static const json_t *find_service(struct keeper *keeper, const struct keeper_request *request)
{
    const struct keeper_branch *branch = keeper_find_branch(keeper, request->branch);
    EACH_ITEM (service, branch ? json_object_get(branch->policy.document, "services") : NULL) {
        if (json_equal(service, request->service))
            return service;
    }
    return NULL;
}

static json_t *fetch_secret(struct keeper *keeper, const struct keeper_request *request)
{
    const json_t *service = find_service(keeper, request);
    if (!service) /* an honest broker is about to get a newer policy, and then asks again */
        return PACK(keeper_secret, VAULT_PENDING);
    struct secret secret = {0};
    AUTO_ERROR struct error error = {0};
    enum vault_answer answer = vault_fetch(keeper->vault, service, &secret, &error);
    json_t *reply = PACK(keeper_secret, answer, answer == VAULT_READY ? secret.values : NULL,
                         secret.account, secret.source, error.message, error.remedy);
    if (answer == VAULT_READY && secret.source) {
        struct secret *last = find_issued(keeper, secret.source);
        last = last ? last : &ARRAY_PUSH(keeper->issued, keeper->issued_count);
        secret_free(last);
        *last = secret;
    } else {
        secret_free(&secret);
    }
    return reply;
}

/* The vault is shown our own copy. One that differs has been replaced already. */
static json_t *reject_secret(struct keeper *keeper, const struct keeper_request *request)
{
    const struct secret *last = find_issued(keeper, request->source);
    return json_pack(
        "{sb}", "again",
        last && (!json_equal(last->values, request->values) || vault_reject(keeper->vault, last)));
}

/* NULL for what is no call. */
static json_t *answer(struct keeper *keeper, enum keeper_message type,
                      const struct keeper_request *request, int *fd)
{
    if ((type == KEEPER_HELLO) != !keeper->news)
        return NULL;
    switch (type) {
    case KEEPER_HELLO:
        *fd = open_news(keeper);
        return json_object();
    case KEEPER_JOURNAL:
        if (keeper_find_branch(keeper, request->branch))
            *fd = journal_open(&keeper->paths, request->branch);
        return json_object();
    case KEEPER_SETTINGS:
        return read_settings(keeper);
    case KEEPER_LEAF:
        return issue_leaf(keeper, request->host);
    case KEEPER_ROOTS:
        return read_roots(keeper, request->hash);
    case KEEPER_FETCH:
        return fetch_secret(keeper, request);
    case KEEPER_REJECT:
        return reject_secret(keeper, request);
    default:
        return NULL;
    }
}

static size_t on_call(void *user, const char *bytes, size_t length)
{
    struct keeper *keeper = user;
    enum keeper_message type = 0;
    AUTO_STRUCT(keeper_request) request = {0};
    size_t used = receive(keeper, bytes, length, &type, &request);
    if (!used)
        return 0;
    int fd = -1;
    /* One that has not read the last answer would have us keep any number of them. */
    json_t *reply = wire_backlog(keeper->calls) ? NULL : answer(keeper, type, &request, &fd);
    if (!reply)
        return distrust(keeper, length);
    keeper_send(keeper->calls, type, reply, fd);
    return used;
}

static void on_vault_settled(void *user)
{
    struct keeper *keeper = user;
    if (keeper->news)
        keeper_send(keeper->news, KEEPER_SETTLED, json_object(), -1);
}

void keeper_requests_open(struct keeper *keeper, int fd)
{
    static const struct wire_events events = {on_call, on_hung_up};
    keeper->vault = vault_new(&keeper->loop, &keeper->paths, on_vault_settled, keeper);
    keeper->calls = wire_new(&keeper->loop, fd, &events, keeper);
}

void keeper_requests_close(struct keeper *keeper)
{
    while (keeper->dial_count)
        cancel_dial(keeper->dials[0]);
    free(keeper->dials);
    wire_free(keeper->calls);
    wire_free(keeper->news);
    keeper->news = NULL;
    if (keeper->vault)
        vault_free(keeper->vault);
    EACH (secret, keeper->issued, keeper->issued_count)
        secret_free(secret);
    free(keeper->issued);
    authority_free(keeper->authority);
}
