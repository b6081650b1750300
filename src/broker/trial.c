#include "broker/trial.h"

#include "base/file.h"
#include "base/finding.h"
#include "base/record.h"
#include "broker/keeper/authority.h"
#include "broker/launch.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <unistd.h>

#define HOST "trial.invalid"
#define REQUEST "GET / HTTP/1.0\r\n\r\n"

enum { TIMEOUT_SECONDS = 30 };

static bool is_refused(const struct paths *paths, int fd, struct error *error)
{
    AUTO_FREE char *authority = mem_printf("%s/broker/ca.pem", paths->data);
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *ssl = context && SSL_CTX_load_verify_file(context, authority) ? SSL_new(context) : NULL;
    char answer[1024] = "";
    if (ssl)
        SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
    if (ssl && SSL_set1_host(ssl, HOST) && SSL_set_fd(ssl, fd) && SSL_connect(ssl) == 1 &&
        SSL_write(ssl, REQUEST, strlen(REQUEST)) > 0)
        SSL_read(ssl, answer, sizeof answer - 1);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    SSL_free(ssl);
    SSL_CTX_free(context);
    return strstr(answer, "X-Coppice-Verdict: ") ||
           error_set(error, "Check OpenSSL's settings: openssl.cnf, and OPENSSL_CONF.",
                     "it does not answer over TLS: %s", reason ? reason : "it hung up");
}

static size_t ignore(void *user UNUSED, const char *bytes UNUSED, size_t length)
{
    return length;
}

static void ignore_end(void *user UNUSED)
{
}

static bool try_broker(uv_loop_t *loop, const struct paths *paths, struct error *error)
{
    static const struct wire_events events = {ignore, ignore_end};
    AUTO_BUF struct buf unused = {0};
    struct launch launch;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(error, "no socket");
    struct authority *authority =
        authority_describe(paths, &unused, &unused, error) ? authority_open(paths, error) : NULL;
    int fd = authority ? launch_start(&launch, loop, paths, error) : -1;
    authority_free(authority);
    if (fd < 0)
        return false;
    struct wire *broker = wire_new(loop, fd, &events, NULL);
    AUTO_FREE char *id = record_new_id();
    launch_send(&launch, broker, BROKER_POLICY, json_pack("{ss}", "branch", id), -1);
    launch_send(&launch, broker, BROKER_CONNECT,
                json_pack("{ss ss si}", "branch", id, "host", HOST, "port", 443), ends[1]);
    while (wire_backlog(broker))
        uv_run(loop, UV_RUN_ONCE);
    bool works = is_refused(paths, ends[0], error);
    close(ends[0]);
    launch_send(&launch, broker, BROKER_FORGET, json_pack("{ss}", "branch", id), -1);
    wire_shutdown(broker);
    while (!launch.ended)
        uv_run(loop, UV_RUN_ONCE);
    if (launch.failure.message)
        return error_set(error,
                         "The broker needs a kernel with CONFIG_SECCOMP_FILTER, and no sandbox "
                         "around Coppice that forbids filters. Mend that, then run "
                         "`coppice server stop`.",
                         "%s", launch.failure.message);
    return works;
}

int broker_trial_main(void)
{
    signal(SIGPIPE, SIG_IGN);
    alarm(TIMEOUT_SECONDS);
    uv_loop_t loop = {0};
    struct paths paths;
    struct error error = {0};
    bool works =
        !uv_loop_init(&loop) && paths_init(&paths, &error) && try_broker(&loop, &paths, &error);
    if (error.message)
        json_dumpf(record_pack_error(&error), stdout, 0);
    fflush(stdout);
    _exit(!works);
}

struct broker_check {
    json_t *findings;
    struct buf output;
    int status;
};

static void run_trial(struct job *job, struct broker_check *check)
{
    job_spawn(job, &(struct proc_spec){LIST(PROC_SELF, "__trial")},
              (struct job_capture){"cannot try the broker", &check->output, &check->status});
}

static void report(struct job *job UNUSED, struct broker_check *check)
{
    AUTO_ERROR struct error problem = {0};
    json_auto_t *said = json_loads(buf_text(&check->output), 0, NULL);
    if (said)
        record_unpack_error(said, &problem);
    else if (check->status)
        error_set(&problem, "Run `coppice doctor` again when the machine is less busy.",
                  "its trial ended with status %d", check->status);
    finding_add(check->findings, "the broker", "answers over TLS, confined by seccomp",
                FINDING_FAIL, &problem);
}

ROUTINE(check_steps, struct broker_check, .steps = {{NULL, run_trial}, {NULL, report}},
        .owns = {FIELD(output)});

void broker_trial_check(struct job *job, struct core *core UNUSED, json_t *findings)
{
    check_steps(job, (struct broker_check){findings});
}
