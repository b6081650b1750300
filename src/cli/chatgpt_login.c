#include "cli/chatgpt_login.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/proc.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/login_settings.h"
#include "broker/common/rule.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sha2.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* The only address that OpenAI sends Codex's browser back to. */
#define CALLBACK_URL "http://127.0.0.1:1455/auth/callback"
#define DEVICE_API CHATGPT_ISSUER "/api/accounts/deviceauth"
#define TRY_BROWSER "`coppice account add chatgpt --browser` needs no code, and works over ssh too."

enum { CALLBACK_PORT = 1455, PATIENCE_SECONDS = 15 * 60, MOST_FAILURES = 5, LINE_LIMIT = 1 << 14 };

/* What the user's consent yields, to be traded for tokens. */
struct consent {
    char *code, *verifier;
    const char *redirect;
};

static bool post(const struct paths *paths, struct oauth_request request,
                 struct oauth_answer *answer, struct error *error)
{
    bool answered = oauth_post(paths, &request, answer, error);
    json_decref(request.fields);
    return answered;
}

static bool await_code(const struct paths *paths, const json_t *offer, const char *code,
                       struct consent *consent, struct error *error)
{
    long pause = 5;
    text_parse_int(record_text_or(offer, "interval", ""), 1, 60, &pause);
    AUTO_ANSWER struct oauth_answer answer = {0};
    time_t end = time(NULL) + PATIENCE_SECONDS;
    for (int failures = 0; time(NULL) < end; sleep(pause)) {
        json_t *fields = json_pack("{ss ss}", "device_auth_id",
                                   record_text_or(offer, "device_auth_id", ""), "user_code", code);
        if (!post(paths, (struct oauth_request){DEVICE_API "/token", fields, true}, &answer, error))
            return false;
        mem_replace(&consent->code, record_text(answer.body, "authorization_code"));
        mem_replace(&consent->verifier, record_text(answer.body, "code_verifier"));
        if (consent->code && consent->verifier)
            return true;
        bool waiting = answer.status == 403 || answer.status == 404;
        bool passing = !answer.status || answer.status == 429 || answer.status >= 500;
        failures = waiting ? 0 : failures + 1;
        if (!waiting && (!passing || failures == MOST_FAILURES))
            return error_set(error, TRY_BROWSER, "%s", answer.trouble);
    }
    return error_set(error, TRY_BROWSER, "the code was not entered within 15 minutes");
}

static bool ask_by_code(const struct paths *paths, struct consent *consent, struct error *error)
{
    AUTO_ANSWER struct oauth_answer offer = {0};
    json_t *fields = json_pack("{ss}", "client_id", CHATGPT_CLIENT);
    if (!post(paths, (struct oauth_request){DEVICE_API "/usercode", fields, true}, &offer, error))
        return false;
    const char *code = record_text_or(offer.body, "user_code", record_text(offer.body, "usercode"));
    if (!code)
        return error_set(error, offer.status ? TRY_BROWSER : NULL, "%s", offer.trouble);
    AUTO_FREE char *safe = text_safe(code, TEXT_ONE_LINE);
    fprintf(stderr,
            "On any device, open this page and enter the code:\n\n  " CHATGPT_ISSUER
            "/codex/device\n  %.40s\n\nIf your workspace allows no codes: %s\n",
            safe, TRY_BROWSER);
    consent->redirect = CHATGPT_ISSUER "/deviceauth/callback";
    return await_code(paths, offer.body, code, consent, error);
}

static char *random_text(void)
{
    unsigned char bytes[32];
    struct buf text = {0};
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        abort();
    oauth_add_base64(&text, bytes, sizeof bytes);
    return buf_take(&text);
}

static char *consent_url(const char *verifier, const char *state)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)verifier, strlen(verifier));
    SHA256Final(digest, &context);
    AUTO_BUF struct buf challenge = {0};
    oauth_add_base64(&challenge, digest, sizeof digest);
    json_auto_t *fields =
        json_pack("{ss ss ss ss ss ss ss ss ss ss}", "response_type", "code", "client_id",
                  CHATGPT_CLIENT, "redirect_uri", CALLBACK_URL, "scope",
                  "openid profile email offline_access", "code_challenge", challenge.data,
                  "code_challenge_method", "S256", "state", state, "id_token_add_organizations",
                  "true", "codex_cli_simplified_flow", "true", "originator", "coppice");
    struct buf url = {0};
    buf_add_text(&url, CHATGPT_ISSUER "/oauth/authorize?");
    oauth_add_form(&url, fields);
    return buf_take(&url);
}

/* -1 if the port is taken, as by a login of Codex's own. */
static int listen_for_browser(void)
{
    struct sockaddr_in address = {AF_INET, htons(CALLBACK_PORT), {htonl(INADDR_LOOPBACK)}};
    AUTO_FD int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
              bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 8) == 0;
    return ok ? file_take(&fd) : -1;
}

static bool has_browser(void)
{
    AUTO_FREE char *opener = file_find_program("xdg-open");
    return opener && !getenv("SSH_CONNECTION") &&
           (*text_or(getenv("DISPLAY"), "") || *text_or(getenv("WAYLAND_DISPLAY"), ""));
}

static void open_browser(const char *url)
{
    uv_loop_t loop;
    if (!has_browser() || uv_loop_init(&loop) != 0)
        return;
    proc_detach(&loop, &(struct proc_spec){LIST("xdg-open", url)}, NULL, NULL);
    loop_close(&loop);
}

/* In a URL, or the first line of a request. */
static char *parameter(const char *line, const char *name)
{
    AUTO_STRV struct strv pairs = strv_pieces(strchrnul(line, '?'), "?&# \t\r\n\"'");
    EACH (pair, pairs.items, pairs.count) {
        if (text_starts(*pair, name) && (*pair)[strlen(name)] == '=') {
            char *value = mem_strdup(*pair + strlen(name) + 1);
            rule_percent_decode(value);
            return value;
        }
    }
    return NULL;
}

/* False if the line is not the answer to this login. */
static bool take_callback(const char *line, const char *state, struct consent *consent,
                          struct error *error)
{
    AUTO_FREE char *given = parameter(line, "state"), *refusal = parameter(line, "error");
    if (!text_equal(given, state))
        return false;
    AUTO_FREE char *safe = refusal ? text_safe(refusal, TEXT_ONE_LINE) : NULL;
    consent->code = parameter(line, "code");
    if (!consent->code)
        error_set(error, "Try again.", "the login was refused: %.80s", text_or(safe, "no reason"));
    return true;
}

static bool read_until(int fd, const char *end, struct buf *text)
{
    for (char c; text->length < LINE_LIMIT && !text_ends(buf_text(text), end);) {
        if (read(fd, &c, 1) != 1)
            break;
        buf_add_char(text, c);
    }
    return text->length;
}

static bool serve_browser(int listener, const char *state, struct consent *consent,
                          struct error *error)
{
    /* Browsers open spare connections, on which they say nothing. */
    AUTO_FD int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    AUTO_BUF struct buf head = {0};
    struct timeval patience = {2};
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        !read_until(fd, "\r\n\r\n", &head))
        return false;
    buf_truncate(&head, strcspn(head.data, "\r\n"));
    bool ours = take_callback(head.data, state, consent, error);
    AUTO_FREE char *page = mem_printf(
        "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n%s\n",
        ours ? "200 OK" : "404 Not Found",
        ours ? "You can close this page, and return to Coppice." : "This is not Coppice's login.");
    send(fd, page, strlen(page), MSG_NOSIGNAL);
    return ours;
}

static bool ask_by_browser(struct consent *consent, struct error *error)
{
    AUTO_FREE char *state = random_text();
    *consent = (struct consent){NULL, random_text(), CALLBACK_URL};
    AUTO_FREE char *url = consent_url(consent->verifier, state);
    AUTO_FD int listener = listen_for_browser();
    fprintf(stderr,
            "Log in with your browser:\n\n%s\n\n%s ends at an address that begins with "
            "http://127.0.0.1:1455 and does not load. Paste that address here.\n",
            url, listener >= 0 ? "A browser on another machine" : "Port 1455 is taken, so it");
    open_browser(url);
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN}, {listener, POLLIN}};
    for (time_t end = time(NULL) + PATIENCE_SECONDS, now; (now = time(NULL)) < end;) {
        AUTO_BUF struct buf line = {0};
        if (sources[0].fd < 0 && listener < 0)
            return error_set(error, "End the other login, or give --device-code.",
                             "port 1455 is taken, and no address was pasted");
        if (poll(sources, COUNT(sources), (int)(end - now) * 1000) <= 0)
            continue;
        if (sources[1].revents && serve_browser(listener, state, consent, error))
            return consent->code;
        if (sources[0].revents && !read_until(STDIN_FILENO, "\n", &line))
            sources[0].fd = -1;
        else if (line.length && take_callback(line.data, state, consent, error))
            return consent->code;
        else if (line.length > 1)
            fputs("That address is not from this login. Paste all of it.\n", stderr);
    }
    return error_set(error, "Try again.", "the login was not finished within 15 minutes");
}

static bool redeem(const struct paths *paths, const struct consent *consent, struct grant *grant,
                   json_t *values, struct error *error)
{
    AUTO_ANSWER struct oauth_answer answer = {0};
    json_t *fields = json_pack("{ss ss ss ss ss}", "grant_type", "authorization_code", "client_id",
                               CHATGPT_CLIENT, "code", consent->code, "code_verifier",
                               consent->verifier, "redirect_uri", consent->redirect);
    if (!post(paths, (struct oauth_request){CHATGPT_ISSUER "/oauth/token", fields}, &answer, error))
        return false;
    *grant = (struct grant){mem_strdup(GRANT_CHATGPT), mem_strdup(CHATGPT_CLIENT)};
    if (!grant_update(grant, answer.body, time(NULL)) || !grant->refresh_token)
        return error_set(error, "Try again.", "%s", answer.trouble);
    return login_settings_from_chatgpt(record_text(answer.body, "id_token"), values, error);
}

bool chatgpt_log_in(const struct paths *paths, enum chatgpt_way way, struct grant *grant,
                    json_t *values, struct error *error)
{
    struct consent consent = {0};
    bool by_browser = way == CHATGPT_BROWSER || (way == CHATGPT_ANY_WAY && has_browser());
    bool ok =
        (by_browser ? ask_by_browser(&consent, error) : ask_by_code(paths, &consent, error)) &&
        redeem(paths, &consent, grant, values, error);
    free(consent.code);
    free(consent.verifier);
    return ok || error_prefix(error, "cannot log in to ChatGPT");
}
