#include "broker/accounts/oauth.h"

#include "base/base64.h"
#include "base/file.h"
#include "base/proc.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/policy/settings.h"

#include <sys/mman.h>

#define STATUS_MARK "\ncoppice-status="
#define CURL_ARGV LIST("curl", "--disable", "--config", "/dev/fd/3")

enum { CA_LIMIT = 16 << 20, LONGEST_CODE = 60 };
enum { USUAL_LIFE = 3600, LONGEST_LIFE = 30 * 86400, RENEW_AHEAD = 300 }; /* in seconds */

void oauth_add_form(struct buf *out, json_t *fields)
{
    const char *separator = "";
    EACH_MEMBER (name, value, fields) {
        buf_printf(out, "%s%s=", separator, name);
        text_add_escaped(out, json_string_value(value), "");
        separator = "&";
    }
}

void oauth_add_base64(struct buf *out, const void *bytes, size_t length)
{
    AUTO_BUF struct buf plain = {0};
    base64_encode(bytes, length, &plain);
    for (const char *c = buf_text(&plain); *c && *c != '='; c++)
        buf_add_char(out, (char)(*c == '+' ? '-' : *c == '/' ? '_' : *c));
}

void oauth_add_unsigned_token(struct buf *out, const json_t *header, const json_t *claims)
{
    AUTO_FREE char *first = json_dumps(header, JSON_COMPACT),
                   *second = json_dumps(claims, JSON_COMPACT);
    oauth_add_base64(out, first, strlen(first));
    buf_add_char(out, '.');
    oauth_add_base64(out, second, strlen(second));
}

json_t *oauth_claims(const char *token)
{
    const char *dot = strchr(text_or(token, ""), '.');
    if (!dot)
        return NULL;
    AUTO_FREE char *part = mem_strndup(dot + 1, strcspn(dot + 1, "."));
    for (char *c = part; *c; c++)
        *c = (char)(*c == '-' ? '+' : *c == '_' ? '/' : *c);
    AUTO_BUF struct buf text = {0};
    return base64_decode(part, strlen(part), &text) ? json_loads(buf_text(&text), 0, NULL) : NULL;
}

bool grant_update(struct grant *grant, const json_t *body, int64_t time)
{
    const char *access = record_text(body, "access_token");
    const char *refresh = record_text_or(body, "refresh_token", "");
    if (*refresh)
        mem_replace(&grant->refresh_token, refresh);
    if (!access || !account_check_value(access, NULL))
        return *refresh;
    /* Only lengths of time are taken from the server, so our clock may be wrong. */
    json_auto_t *claims = oauth_claims(access);
    double life = record_number(body, "expires_in");
    if (life <= 0 && record_number(claims, "iat") > 0)
        life = record_number(claims, "exp") - record_number(claims, "iat");
    int64_t seconds = life > 0 ? (int64_t)MIN(life, LONGEST_LIFE) : USUAL_LIFE;
    mem_replace(&grant->access_token, access);
    grant->expires_at = time + seconds;
    grant->renew_at = grant->expires_at - MIN(RENEW_AHEAD, (seconds + 1) / 2);
    return true;
}

PRINTF(3, 4) static void add_option(struct buf *config, const char *name, const char *format, ...)
{
    AUTO_BUF struct buf value = {0};
    BUF_ADD_FORMATTED(&value, format);
    buf_printf(config, "%s = \"", name);
    for (const char *c = buf_text(&value); *c; c++) {
        if (strchr("\\\"\n", *c))
            buf_add_char(config, '\\');
        buf_add_char(config, (char)(*c == '\n' ? 'n' : *c));
    }
    buf_add_text(config, "\"\n");
}

static char *format_endpoint(const struct endpoint *at)
{
    return strchr(at->host, ':') ? mem_printf("[%s]:%d", at->host, at->port)
                                 : mem_printf("%s:%d", at->host, at->port);
}

static void add_route(struct buf *config, const struct broker_settings *settings, const char *url)
{
    AUTO_FREE char *host = rule_for_url(url);
    struct endpoint target;
    bool redirected = settings_redirect(settings, host, 443, &target);
    const struct upstream_proxy *proxy = redirected ? NULL : settings_proxy(settings, host, false);
    AUTO_FREE char *place = redirected ? format_endpoint(&target)
                            : proxy    ? format_endpoint(&proxy->at)
                                       : NULL;
    free(target.host);
    add_option(config, "noproxy", "%s", proxy ? "" : "*");
    if (redirected)
        add_option(config, "connect-to", "::%s", place);
    if (proxy)
        add_option(config, "proxy", "http://%s", place);
    if (proxy && proxy->authorization)
        add_option(config, "proxy-header", "Proxy-Authorization: %s", proxy->authorization);
}

static bool add_trust(struct buf *config, const struct broker_settings *settings,
                      const struct paths *paths, struct error *error)
{
    if (!settings->extra_ca.count)
        return true;
    AUTO_BUF struct buf bundle = {0}; /* curl takes one file, in place of the system's */
    EACH_OF (system, "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
        if (!bundle.length)
            file_read(*system, CA_LIMIT, &bundle, NULL);
    EACH (file, settings->extra_ca.items, settings->extra_ca.count) {
        buf_add_char(&bundle, '\n');
        if (!file_read(*file, CA_LIMIT, &bundle, error))
            return false;
    }
    AUTO_FREE char *path = mem_printf("%s/login-ca.pem", paths->run);
    add_option(config, "cacert", "%s", path);
    return file_put(path, bundle.data, bundle.length, 0600, error);
}

/* Returns a descriptor with curl's options, or -1. */
static int write_config(const struct paths *paths, const struct oauth_request *request,
                        struct error *error)
{
    AUTO_SETTINGS struct broker_settings settings = {0};
    AUTO_BUF struct buf config = {0};
    AUTO_BUF struct buf body = {0};
    AUTO_FREE char *curl = file_find_program("curl");
    if (!curl)
        error_set(error, "Install it on the host.", "this login needs the program curl");
    if (!curl || !settings_load(&settings, paths, NULL, error) ||
        !add_trust(&config, &settings, paths, error))
        return -1;
    add_route(&config, &settings, request->url);
    /* It is slow to give up once connected: the answer may hold the only copy of a token. */
    buf_add_text(&config, "silent\nshow-error\nno-buffer\nconnect-timeout = 10\nmax-time = 120\n"
                          "max-filesize = 1000000\nuser-agent = coppice\n");
    if (request->as_json) {
        record_dump(request->fields, JSON_COMPACT, &body);
        add_option(&config, "header", "Content-Type: application/json");
    } else {
        oauth_add_form(&body, request->fields);
    }
    add_option(&config, "data-raw", "%s", buf_text(&body));
    add_option(&config, "write-out", "%s", STATUS_MARK "%{http_code}");
    add_option(&config, "url", "%s", request->url);
    AUTO_FD int fd = memfd_create("request", MFD_CLOEXEC);
    if (fd >= 0 && file_write_fd(fd, config.data, config.length))
        return file_take(&fd);
    error_errno(error, "cannot prepare a request");
    return -1;
}

bool oauth_post(const struct paths *paths, const struct oauth_request *request,
                struct oauth_answer *answer, struct error *error)
{
    AUTO_FD int config = write_config(paths, request, error);
    if (config < 0)
        return false;
    struct proc_result result = {0};
    proc_run(&(struct proc_spec){CURL_ARGV, .fd3 = config}, &result);
    buf_printf(&result.out, "\n%s", buf_text(&result.err));
    oauth_answer_free(answer);
    *answer = oauth_answer_read(buf_text(&result.out));
    proc_result_free(&result);
    return true;
}

bool oauth_post_detached(uv_loop_t *loop, const struct paths *paths,
                         const struct oauth_request *request, int output, struct error *error)
{
    AUTO_FD int config = write_config(paths, request, error);
    struct proc_spec spec = {CURL_ARGV, .cwd = "/", .stdout_fd = output, .fd3 = config};
    return config >= 0 && proc_detach(loop, &spec, NULL, error);
}

/* A server's own sentences could quote what it was sent, so only a code is taken from them. */
static char *find_code(const json_t *body)
{
    const char *code = record_text_or(json_object_get(body, "error"), "code",
                                      record_text_or(body, "error", record_text(body, "code")));
    bool plain =
        code && strlen(code) <= LONGEST_CODE && !code[strspn(code, "abcdefghijklmnopqrstuvwxyz_")];
    return plain && *code ? mem_strdup(code) : NULL;
}

struct oauth_answer oauth_answer_read(const char *output)
{
    const char *mark = strstr(output, STATUS_MARK), *complaint = strstr(output, "curl: (");
    struct oauth_answer answer = {mark ? (int)strtol(mark + strlen(STATUS_MARK), NULL, 10) : 0,
                                  json_loads(output, JSON_DISABLE_EOF_CHECK, NULL)};
    answer.code = find_code(answer.body);
    if (answer.code) {
        answer.trouble = mem_printf("the login server answered %d, %s", answer.status, answer.code);
    } else if (answer.status) {
        answer.trouble =
            mem_printf("the login server gave an unusable answer, with status %d", answer.status);
    } else {
        const char *why = text_or(complaint, "it was cut off");
        AUTO_FREE char *line = mem_strndup(why, strcspn(why, "\n"));
        AUTO_FREE char *safe = text_safe(line, TEXT_ONE_LINE);
        answer.trouble = mem_printf("the login server did not answer: %.200s", safe);
    }
    return answer;
}

void oauth_answer_free(struct oauth_answer *answer)
{
    json_decref(answer->body);
    free(answer->code);
    free(answer->trouble);
    *answer = (struct oauth_answer){0};
}
