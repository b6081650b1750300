#include "broker/accounts/renewal.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/assertion.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { RESERVED = 1 << 16, ANSWER_LIMIT = 2 << 20 };
/* The pauses stop a branch from causing a flood of requests to the login server. */
enum { POLL_MS = 20, AFTER_ANSWER_MS = 2000, AFTER_REJECTION_MS = 30000 };

struct renewal {
    uv_loop_t *loop;
    const struct paths *paths;
    void (*settled)(void *user);
    void *user;
    char *title, *remedy; /* for messages */
    char *secret_path, *answer_path, *ended_path;
    uv_timer_t *timer;
    char *current;  /* the token that was last handed out */
    char *rejected; /* one that the service has turned down */
    char *trouble;  /* why the last try failed, or NULL */
    uint64_t rest_until, deaf_until;
};

struct renewal *renewal_new(uv_loop_t *loop, const struct paths *paths, const char *service,
                            const char *name, const json_t *account, void (*settled)(void *user),
                            void *user)
{
    struct renewal *renewal = mem_alloc(sizeof *renewal);
    const char *kind = record_text_or(account, "kind", service);
    *renewal = (struct renewal){
        loop,
        paths,
        settled,
        user,
        mem_printf("the login of the %s account %s", service, name),
        mem_printf("On the host, run `coppice account add %s --name %s`.", kind, name),
        account_path(paths, service, name, account, ACCOUNT_SECRET),
        account_path(paths, service, name, account, "answer"),
        account_path(paths, service, name, account, ACCOUNT_ENDED),
        loop_timer(loop, renewal)};
    return renewal;
}

void renewal_free(struct renewal *renewal)
{
    if (!renewal)
        return;
    loop_drop(renewal->timer);
    free(renewal->title);
    free(renewal->remedy);
    free(renewal->secret_path);
    free(renewal->answer_path);
    free(renewal->ended_path);
    free(renewal->current);
    free(renewal->rejected);
    free(renewal->trouble);
    free(renewal);
}

static bool load(const struct renewal *renewal, struct grant *grant)
{
    json_auto_t *record = account_read(renewal->secret_path);
    grant_free(grant);
    *grant = grant_read(json_object_get(record, "grant"));
    return grant->type;
}

static bool is_good_until(const struct renewal *renewal, const struct grant *grant, int64_t end)
{
    return grant->access_token && !text_equal(grant->access_token, renewal->rejected) &&
           time(NULL) < end;
}

static void set_disk_trouble(struct renewal *renewal)
{
    AUTO_FREE char *why = mem_printf("the host cannot store it: %s", strerror(errno));
    mem_replace(&renewal->trouble, why);
}

/* A service account is also refused for a wrong clock, so its refusals are never final. */
static bool is_final(const struct grant *grant, const struct oauth_answer *answer)
{
    return grant->refresh_token && json_is_object(answer->body) && answer->status / 100 == 4 &&
           (answer->status == 401 || text_equal(answer->code, "invalid_grant") ||
            text_starts(text_or(answer->code, ""), "refresh_token_"));
}

enum collected {
    COLLECTED,  /* no answer file is left */
    UNDER_WAY,  /* curl still has it */
    NOT_STORED, /* it is the only copy of what is now in the grant */
    UNREADABLE,
};

/* Step 3. The accounts must be locked, and `grant` loaded since. */
static enum collected collect(struct renewal *renewal, struct grant *grant)
{
    AUTO_FD int fd = open(renewal->answer_path, O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf text = {0};
    struct stat status;
    if (fd < 0 && errno == ENOENT)
        return COLLECTED;
    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return UNDER_WAY;
    if (fd < 0 || fstat(fd, &status) < 0 || !file_read_fd(fd, ANSWER_LIMIT, &text)) {
        set_disk_trouble(renewal);
        return errno == EFBIG && unlink(renewal->answer_path) == 0 ? COLLECTED : UNREADABLE;
    }
    AUTO_ANSWER struct oauth_answer answer = oauth_answer_read(buf_text(&text));
    mem_replace(&renewal->trouble, answer.trouble);
    if (*buf_text(&text)) /* or else curl never started */
        renewal->rest_until = uv_now(renewal->loop) + AFTER_ANSWER_MS;
    if (grant_update(grant, answer.body, status.st_mtime)) {
        /* Google may repeat a token, and then the service is asked again. */
        mem_replace(&renewal->rejected, NULL);
        bool synced = fdatasync(fd) == 0;
        json_auto_t *record = json_pack("{s{} so}", "values", "grant", grant_write(grant));
        if (!account_write(renewal->secret_path, record, NULL)) {
            set_disk_trouble(renewal);
            return synced ? NOT_STORED : UNREADABLE;
        }
    } else if (is_final(grant, &answer) && rename(renewal->answer_path, renewal->ended_path) == 0) {
        return COLLECTED;
    }
    unlink(renewal->answer_path);
    return COLLECTED;
}

/* It collects the answer even if the requests that waited for it have gone. */
static void on_poll(uv_timer_t *timer)
{
    struct renewal *renewal = timer->data;
    AUTO_STRUCT(grant) grant = {0};
    AUTO_FD int lock = accounts_lock(renewal->paths, NULL);
    if (lock >= 0 && load(renewal, &grant) && collect(renewal, &grant) == UNDER_WAY) {
        uv_timer_start(timer, on_poll, POLL_MS, 0);
        return;
    }
    file_close(&lock);
    renewal->settled(renewal->user);
}

static struct oauth_request describe(const struct grant *grant)
{
    if (text_equal(grant->type, GRANT_SERVICE_ACCOUNT)) {
        AUTO_FREE char *assertion = assertion_sign(grant, time(NULL));
        return (struct oauth_request){GOOGLE_TOKEN_URL,
                                      json_pack("{ss ss}", "grant_type",
                                                "urn:ietf:params:oauth:grant-type:jwt-bearer",
                                                "assertion", assertion)};
    }
    bool is_chatgpt = text_equal(grant->type, GRANT_CHATGPT);
    return (struct oauth_request){
        is_chatgpt ? CHATGPT_ISSUER "/oauth/token" : GOOGLE_TOKEN_URL,
        json_pack("{ss ss ss* ss}", "grant_type", "refresh_token", "client_id", grant->client_id,
                  "client_secret", grant->client_secret, "refresh_token", grant->refresh_token),
        is_chatgpt};
}

/* Steps 1 and 2. The accounts must be locked. */
static bool start(struct renewal *renewal, const struct grant *grant)
{
    AUTO_ERROR struct error error = {0};
    struct oauth_request request = describe(grant);
    json_auto_t *fields = request.fields;
    AUTO_FD int fd = open(renewal->answer_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || (errno = posix_fallocate(fd, 0, RESERVED))) {
        set_disk_trouble(renewal);
    } else {
        file_sync_folder_of(renewal->answer_path);
        if (fields && oauth_post_detached(renewal->loop, renewal->paths, &request, fd, &error))
            return true;
        mem_replace(&renewal->trouble, text_or(error.message, "its key is damaged"));
    }
    if (fd >= 0)
        unlink(renewal->answer_path);
    return false;
}

/* Leaves in `grant` the best that there is for now. */
static enum vault_answer renew(struct renewal *renewal, struct grant *grant, struct error *error)
{
    AUTO_FD int lock = accounts_lock(renewal->paths, NULL);
    if (lock < 0 || !load(renewal, grant)) {
        error_set(error, renewal->remedy, "%s cannot be read", renewal->title);
        return VAULT_FAILED;
    }
    enum collected state = collect(renewal, grant);
    if (file_exists(renewal->ended_path)) {
        error_set(error, renewal->remedy, "%s " ACCOUNT_ENDED_WORDS, renewal->title);
        return VAULT_NO_ACCOUNT;
    }
    if (state == COLLECTED && !is_good_until(renewal, grant, grant->renew_at) &&
        uv_now(renewal->loop) >= renewal->rest_until && start(renewal, grant))
        state = UNDER_WAY;
    if (state == UNDER_WAY) {
        loop_soon(renewal->timer, on_poll, POLL_MS);
        return VAULT_PENDING;
    }
    if (state != UNREADABLE && is_good_until(renewal, grant, grant->expires_at))
        return VAULT_READY;
    error_set(error, "Try again.", "%s cannot be renewed: %s", renewal->title,
              text_or(renewal->trouble, "its token was turned down"));
    return VAULT_FAILED;
}

enum vault_answer renewal_fetch(struct renewal *renewal, char **token, struct error *error)
{
    AUTO_STRUCT(grant) grant = {0};
    bool is_settled = !file_exists(renewal->answer_path) && !file_exists(renewal->ended_path) &&
                      load(renewal, &grant) && is_good_until(renewal, &grant, grant.renew_at);
    enum vault_answer answer = is_settled ? VAULT_READY : renew(renewal, &grant, error);
    if (answer == VAULT_READY) {
        mem_replace(&renewal->current, grant.access_token);
        *token = mem_strdup(grant.access_token);
    }
    return answer;
}

bool renewal_reject(struct renewal *renewal, const char *token)
{
    if (!text_equal(token, renewal->current) || text_equal(token, renewal->rejected))
        return true;
    if (uv_now(renewal->loop) < renewal->deaf_until)
        return false;
    renewal->deaf_until = uv_now(renewal->loop) + AFTER_REJECTION_MS;
    renewal->rest_until = 0;
    mem_replace(&renewal->rejected, token);
    return true;
}
