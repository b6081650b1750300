#include "broker/accounts/vault.h"

#include "base/loop.h"
#include "base/proc.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/login.h"
#include "broker/accounts/renewal.h"

#include <limits.h>

/* Long enough to unlock a password manager. The pauses stop a branch from causing many prompts. */
enum { COMMAND_MS = 120000, AFTER_FAILURE_MS = 2000, AFTER_SAME_ANSWER_MS = 30000 };

struct secret_source {
    struct vault *vault; /* NULL once that is gone */
    char *key;
    struct proc *proc;
    uv_timer_t *timer;
    char *value;
    bool stale;
    struct error failure;
    uint64_t rest_until, printed_at;
    struct renewal *renewal; /* in place of a command */
};

struct vault {
    uv_loop_t *loop;
    const struct paths *paths;
    void (*settled)(void *user);
    void *user;
    struct secret_source **sources;
    size_t count;
};

struct vault *vault_new(uv_loop_t *loop, const struct paths *paths, void (*settled)(void *user),
                        void *user)
{
    struct vault *vault = mem_alloc(sizeof *vault);
    *vault = (struct vault){loop, paths, settled, user};
    return vault;
}

static void source_free(struct secret_source *source)
{
    loop_drop(source->timer);
    renewal_free(source->renewal);
    error_clear(&source->failure);
    free(source->key);
    free(source->value);
    free(source);
}

void vault_free(struct vault *vault)
{
    for (size_t i = 0; i < vault->count; i++) {
        vault->sources[i]->vault = NULL;
        if (vault->sources[i]->proc)
            proc_stop(vault->sources[i]->proc);
        else
            source_free(vault->sources[i]);
    }
    free(vault->sources);
    free(vault);
}

void secret_free(struct secret *secret)
{
    json_decref(secret->values);
    free(secret->account);
    free(secret->source);
    *secret = (struct secret){0};
}

/* Nothing that the command printed goes into a message: it could be the secret. */
static void on_command_done(void *user, struct proc_result *result)
{
    struct secret_source *source = user;
    if (!source->vault) {
        source_free(source);
        return;
    }
    source->proc = NULL;
    uv_timer_stop(source->timer);
    buf_truncate(&result->out, strcspn(buf_text(&result->out), "\n"));
    buf_trim_end(&result->out);
    const char *value = buf_text(&result->out);
    uint64_t now = uv_now(source->vault->loop);
    if (result->status || !account_check_value(value, NULL)) {
        error_set(&source->failure, "Try the command on the host; `coppice account list` shows it.",
                  "the account's command ended with status %d%s", result->status,
                  result->status ? "" : " but printed no secret");
        source->rest_until = now + AFTER_FAILURE_MS;
    } else {
        source->rest_until = text_equal(source->value, value) ? now + AFTER_SAME_ANSWER_MS : 0;
        source->stale = false;
        source->printed_at = now;
        mem_replace(&source->value, value);
    }
    source->vault->settled(source->vault->user);
}

static void on_command_slow(uv_timer_t *timer)
{
    proc_stop(((struct secret_source *)timer->data)->proc);
}

static struct secret_source *find_source(struct vault *vault, const char *key)
{
    for (size_t i = 0; i < vault->count; i++)
        if (text_equal(vault->sources[i]->key, key))
            return vault->sources[i];
    struct secret_source *source = mem_alloc(sizeof *source);
    *source = (struct secret_source){vault, mem_strdup(key), .stale = true};
    source->timer = loop_timer(vault->loop, source);
    return ARRAY_PUSH(vault->sources, vault->count) = source;
}

static enum vault_answer ask_command(struct vault *vault, const json_t *service,
                                     const json_t *account, struct secret *secret,
                                     struct error *error)
{
    static const struct proc_events events = {.done = on_command_done};
    struct secret_source *source = find_source(vault, secret->source);
    long lasts;
    if (text_parse_int(record_text_or(service, "lasts", ""), 1, INT_MAX, &lasts))
        source->stale |= uv_now(vault->loop) - source->printed_at > (uint64_t)lasts * 1000;
    if (!source->stale) {
        json_object_set_new(secret->values, record_text(account, "setting"),
                            json_string(source->value));
        return VAULT_READY;
    }
    if (source->failure.message && uv_now(vault->loop) < source->rest_until) {
        error_copy(error, &source->failure);
        return VAULT_FAILED;
    }
    if (!source->proc) {
        error_clear(&source->failure);
        struct proc_spec spec = {LIST("sh", "-c", record_text(account, "command")), .cwd = "/"};
        source->proc = proc_start(vault->loop, &spec, &events, source);
        uv_timer_start(source->timer, on_command_slow, COMMAND_MS, 0);
    }
    return VAULT_PENDING;
}

static enum vault_answer ask_renewal(struct vault *vault, const char *service,
                                     const json_t *account, struct secret *secret,
                                     struct error *error)
{
    struct secret_source *source = find_source(vault, secret->source);
    if (!source->renewal)
        source->renewal = renewal_new(vault->loop, vault->paths, service, secret->account, account,
                                      vault->settled, vault->user);
    AUTO_FREE char *token = NULL;
    enum vault_answer answer = renewal_fetch(source->renewal, &token, error);
    if (token)
        json_object_set_new(secret->values, LOGIN_SECRET, json_string(token));
    return answer;
}

enum vault_answer vault_fetch(struct vault *vault, const json_t *service, struct secret *secret,
                              struct error *error)
{
    secret_free(secret);
    const char *space = record_text_or(service, "name", ""), *name = NULL;
    json_auto_t *index = accounts_load(vault->paths, NULL);
    const json_t *account =
        accounts_find(index, space, record_text(service, "account"), &name, error);
    if (!account)
        return VAULT_NO_ACCOUNT;
    /* Another account of that name may be for other hosts. */
    const char *id = record_text(service, "account_id");
    if ((id && !text_equal(id, record_text(account, "id"))) ||
        !text_equal(record_text(service, "kind"), record_text(account, "kind"))) {
        error_set(error, "Try again.", "the %s account %s has just changed", space, name);
        return VAULT_FAILED;
    }
    secret->account = mem_strdup(name);
    if (!(secret->values = account_values(vault->paths, space, name, account, error)))
        return VAULT_FAILED;
    bool renews = record_bool(account, "renews");
    if (!renews && !record_text(account, "command"))
        return VAULT_READY;
    secret->source = mem_printf("%s@%s@%s", space, name, record_text_or(account, "id", ""));
    return renews ? ask_renewal(vault, space, account, secret, error)
                  : ask_command(vault, service, account, secret, error);
}

bool vault_reject(struct vault *vault, const struct secret *secret)
{
    if (!secret->source)
        return false;
    struct secret_source *source = find_source(vault, secret->source);
    if (source->renewal)
        return renewal_reject(source->renewal, record_text(secret->values, LOGIN_SECRET));
    const char *key;
    json_t *value;
    bool is_current = false;
    json_object_foreach (secret->values, key, value)
        is_current |= text_equal(json_string_value(value), source->value);
    source->stale |= is_current && uv_now(vault->loop) >= source->rest_until;
    return source->stale || !is_current;
}
