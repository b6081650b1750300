/* The keeper's process: it starts the broker, and follows what the server says. */
#include "broker/keeper/keeper.h"

#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/common/journal.h"
#include "broker/common/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LAST_MOMENT_MS = 1000, CATCH_UP_MS = 30000, MOST_LOGGED = 256 << 10, READ_SIZE = 64 << 10 };

static void on_last_moment(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

void keeper_quit(struct keeper *keeper)
{
    loop_soon(keeper->last_moment, on_last_moment, LAST_MOMENT_MS);
}

struct keeper_branch *keeper_find_branch(struct keeper *keeper, const char *id)
{
    EACH (branch, keeper->branches, keeper->branch_count)
        if (text_equal(record_text(branch->policy.document, "branch"), id))
            return branch;
    return NULL;
}

static void apply_policy(const struct keeper *keeper, struct keeper_branch *branch,
                         json_t *document)
{
    struct policy old = branch->policy;
    policy_load(&branch->policy, document);
    rules_add(&branch->policy.allow, keeper->settings.allow);
    policy_free(&old);
}

void keeper_load_settings(struct keeper *keeper)
{
    settings_free(&keeper->settings);
    keeper->valid_settings =
        settings_load(&keeper->settings, &keeper->paths, keeper->fallback_proxy, NULL);
    EACH (branch, keeper->branches, keeper->branch_count)
        apply_policy(keeper, branch, branch->policy.document);
}

static void remove_branch(struct keeper *keeper, struct keeper_branch *branch)
{
    policy_free(&branch->policy);
    rules_free(&branch->granted);
    ARRAY_REMOVE(keeper->branches, keeper->branch_count, branch - keeper->branches);
}

static void follow(struct keeper *keeper, enum broker_message type, json_t *message)
{
    const char *id = record_text(message, "branch");
    struct keeper_branch *branch = keeper_find_branch(keeper, id);
    keeper->serial = record_int(message, "serial");
    if (type == BROKER_POLICY) {
        apply_policy(keeper, branch ? branch : &ARRAY_PUSH(keeper->branches, keeper->branch_count),
                     message);
        if (!text_equal(keeper->fallback_proxy, record_text(message, "proxy"))) {
            mem_replace(&keeper->fallback_proxy, record_text(message, "proxy"));
            keeper_load_settings(keeper);
        }
    } else if (type == BROKER_CONNECT && branch) {
        ARRAY_PUSH(branch->granted.items, branch->granted.count) = (struct rule){
            mem_strdup(record_text(message, "host")), (int)record_int(message, "port")};
    } else if (type == BROKER_FORGET && branch) {
        remove_branch(keeper, branch);
        if (!record_bool(message, "in_trash")) /* again, in case we had just opened it anew */
            journal_remove(&keeper->paths, id);
    }
}

/* False once the server has gone. Not a wire, since a request may have to wait for this. */
static bool read_server(struct keeper *keeper)
{
    struct buf *unread = &keeper->unread;
    ssize_t got = read(KEEPER_FD, buf_reserve(unread, READ_SIZE), READ_SIZE);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        uv_poll_stop(keeper->server);
        keeper_quit(keeper);
        return false;
    }
    buf_commit(unread, MAX(got, 0));
    for (size_t used = 1; used;) {
        enum broker_message type = 0;
        json_auto_t *message = NULL;
        if ((used = broker_receive(unread->data, unread->length, &type, &message))) {
            follow(keeper, type, message);
            buf_drop_front(unread, used);
        }
    }
    return true;
}

static void on_server(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    read_server(watch->data);
}

void keeper_catch_up(struct keeper *keeper, int64_t serial)
{
    while (keeper->serial < serial) {
        if (!poll(&(struct pollfd){KEEPER_FD, POLLIN}, 1, CATCH_UP_MS))
            uv_stop(&keeper->loop); /* the server never sent that */
        else if (read_server(keeper))
            continue;
        return;
    }
}

static void on_broker_output(void *user, const char *bytes, size_t length)
{
    struct keeper *keeper = user;
    keeper->logged += length;
    if (keeper->logged <= MOST_LOGGED)
        log_line("the broker: %.*s", (int)(length - (bytes[length - 1] == '\n')), bytes);
}

static void on_broker_done(void *user, struct proc_result *result)
{
    struct keeper *keeper = user;
    keeper->broker = NULL;
    uv_stop(&keeper->loop);
    if (!result->status)
        return;
    AUTO_ERROR struct error error = {0};
    if (result->status > 128)
        error_set(&error, NULL, "the broker was killed (%s)", strsignal(result->status - 128));
    else
        proc_error(result, "the broker has failed", &error);
    log_line("%s", error.message);
    keeper_write(KEEPER_FD, KEEPER_FAILED, record_pack_error(&error));
}

/* The user's variables may hold secrets. The broker gets its home's, and its libraries'. */
static struct strv broker_environment(void)
{
    struct strv kept = {0};
    for (char **entry = environ; *entry; entry++)
        EACH_OF (start, "COPPICE_HOME=", "LD_LIBRARY_PATH=", "OPENSSL_",
                 "ASAN_OPTIONS=", "UBSAN_OPTIONS=")
            if (text_starts(*entry, *start))
                strv_add(&kept, *entry);
    return kept;
}

static bool start_broker(struct keeper *keeper)
{
    static const struct proc_events events = {on_broker_output, on_broker_done};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    AUTO_STRV struct strv env = broker_environment();
    struct proc_spec spec = {LIST(PROC_SELF, "__broker"),
                             strv_list(&env),
                             .empty_env = true,
                             .cwd = "/",
                             .fd3 = BROKER_FD,
                             .fd4 = ends[1]};
    keeper->broker = proc_start(&keeper->loop, &spec, &events, keeper);
    close(BROKER_FD);
    close(ends[1]);
    keeper_requests_open(keeper, ends[0]);
    return keeper_write(KEEPER_FD, KEEPER_STARTED,
                        json_pack("{si}", "pid", proc_pid(keeper->broker)));
}

static void finish(struct keeper *keeper)
{
    if (keeper->broker)
        proc_cancel(keeper->broker);
    keeper_requests_close(keeper);
    while (keeper->branch_count)
        remove_branch(keeper, keeper->branches);
    free(keeper->branches);
    loop_drop(keeper->server);
    loop_drop(keeper->last_moment);
    loop_close(&keeper->loop);
    buf_free(&keeper->unread);
    settings_free(&keeper->settings);
    free(keeper->fallback_proxy);
    paths_free(&keeper->paths);
}

int keeper_main(void)
{
    keeper_hide_memory();
    signal(SIGPIPE, SIG_IGN);
    setenv("UV_THREADPOOL_SIZE", "32", 1); /* slow look-ups of one branch leave some for others */
    struct keeper keeper = {0};
    if (fcntl(KEEPER_FD, F_SETFD, FD_CLOEXEC) < 0 || !paths_init(&keeper.paths, NULL))
        return 1;
    uv_loop_init(&keeper.loop);
    keeper.server = loop_watch(&keeper.loop, KEEPER_FD, on_server, &keeper);
    keeper.last_moment = loop_timer(&keeper.loop, &keeper);
    if (start_broker(&keeper))
        uv_run(&keeper.loop, UV_RUN_DEFAULT);
#ifdef __SANITIZE_ADDRESS__
    prctl(PR_SET_DUMPABLE, 1); /* the leak checker is a debugger */
#endif
    finish(&keeper);
    return 0;
}
