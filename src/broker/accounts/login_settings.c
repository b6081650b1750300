#include "broker/accounts/login_settings.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/login.h"
#include "broker/common/rule.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <sys/stat.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define CHATGPT_CLAIMS "https://api.openai.com/auth"

enum { LONGEST_WORD = 100, KEY_FILE_LIMIT = 1 << 16 };

/* Settings become parts of rules, headers and the branch's files, so each has few characters. */
static bool is_word(const char *text, const char *characters)
{
    return text && isalnum((unsigned char)*text) && !text[strspn(text, characters)] &&
           strlen(text) <= LONGEST_WORD;
}

/* A key may have been given in the wrong place, and must then reach neither branch nor screen. */
static bool check_word(json_t *settings, const char *name, const char *pattern, const char *remedy,
                       struct error *error)
{
    AUTO_FREE char *text = mem_strdup(record_text(settings, name));
    if (!text)
        return true;
    for (char *c = text; *c; c++)
        *c = tolower((unsigned char)*c);
    json_object_set_new(settings, name, json_string(text));
    return (strlen(text) <= LONGEST_WORD && text_matches(text, pattern)) ||
           error_set(error, remedy, "that is no %s", name);
}

static bool check_header(json_t *settings, struct error *error)
{
    const char *header = record_text(settings, "header");
    if (!header)
        return true;
    json_object_set_new(settings, "scheme",
                        json_string(text_equal(header, "authorization") ? "Bearer " : ""));
    EACH_OF (taken, "host", "connection", "content-length", "transfer-encoding", "upgrade")
        if (text_equal(header, *taken))
            return error_set(error, NULL, "the header %s cannot carry a key", header);
    return true;
}

static void drop_ending(struct buf *text, const char *ending)
{
    if (text_ends(buf_text(text), ending))
        buf_truncate(text, text->length - strlen(ending));
}

/* People give a base URL with and without the version, or an endpoint's whole URL. */
static void tidy_path(struct buf *path, const char *service)
{
    EACH_OF (ending, "/", "/messages", "/responses", "/chat/completions")
        drop_ending(path, *ending);
    if (text_equal(service, "anthropic"))
        drop_ending(path, "/v1");
    else if (!path->length)
        buf_add_text(path, "/v1");
}

/* Sets "place", which is the URL as a rule. */
static bool check_url(json_t *settings, const char *service, struct error *error)
{
    const char *url = record_text(settings, "url");
    if (!url)
        return true;
    if (strncasecmp(url, "http://", strlen("http://")) == 0)
        return error_set(error, "Give its https:// address.",
                         "the broker sends a key only over TLS, which that URL does not use");
    url += strncasecmp(url, "https://", strlen("https://")) == 0 ? strlen("https://") : 0;
    AUTO_RULE struct rule rule = {0};
    if (url[strspn(url, LETTERS "._~/:-")] || !rule_parse(url, &rule, NULL))
        return error_set(
            error, "Write it as in https://llm.example.com/anthropic, with no login or query.",
            "that is no base URL");
    if (inet_aton(rule.host, &(struct in_addr){0}) || text_equal(rule.host, "localhost") ||
        text_ends(rule.host, ".localhost"))
        return error_set(error, "Give the name in its certificate; `broker.resolve` can map that.",
                         "a branch cannot reach a gateway as %s", rule.host);
    if (!strchr(rule.host, '.') && url == record_text(settings, "url"))
        return error_set(error, "Give the URL first, with its https://, and then the key.",
                         "that is no base URL");
    AUTO_BUF struct buf path = {0};
    buf_add_text(&path, text_or(rule.path, ""));
    tidy_path(&path, service);
    mem_replace(&rule.path, buf_text(&path));
    rule.port = rule.port == 443 ? RULE_WEB_PORTS : rule.port;
    AUTO_FREE char *place = rule_format(&rule);
    json_object_set_new(settings, "place", json_string(place));
    json_object_del(settings, "url");
    return true;
}

static bool read_google_file(const char *typed, struct grant *grant, struct error *error)
{
    const char *remedy = "Give a service account's key file, or that of `gcloud auth "
                         "application-default login`. For other kinds, use --command.";
    AUTO_FREE char *path =
        text_starts(typed, "~/") ? mem_printf("%s%s", paths_home(), typed + 1) : mem_strdup(typed);
    AUTO_BUF struct buf text = {0};
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return error_set(error, remedy, "there is no file at that path");
    if (!file_read(path, KEY_FILE_LIMIT, &text, error))
        return false;
    size_t mark = text_starts(buf_text(&text), "\xef\xbb\xbf") ? 3 : 0;
    json_auto_t *json = json_loads(buf_text(&text) + mark, 0, NULL);
    *grant = grant_read(json);
    bool whole = text_equal(grant->type, GRANT_SERVICE_ACCOUNT)
                     ? grant->client_email && strstr(text_or(grant->private_key, ""), "PRIVATE KEY")
                     : text_equal(grant->type, GRANT_GOOGLE_USER) && grant->client_id &&
                           grant->client_secret && grant->refresh_token;
    return whole ||
           error_set(error, remedy, "%s holds no Google credentials that Coppice can use", path);
}

static bool settle_vertex(json_t *settings, json_t *facts, struct grant *grant, struct error *error)
{
    const char *region = record_text(settings, "region");
    bool is_continent = text_equal(region, "us") || text_equal(region, "eu");
    json_object_set_new(settings, "host",
                        text_equal(region, "global") ? json_string("aiplatform.googleapis.com")
                        : is_continent ? json_sprintf("aiplatform.%s.rep.googleapis.com", region)
                                       : json_sprintf("%s-aiplatform.googleapis.com", region));
    AUTO_FREE char *source = mem_strdup(record_text(settings, "credentials"));
    json_object_del(settings, "credentials");
    if (!text_equal(source, "gcloud"))
        return !source || read_google_file(source, grant, error);
    AUTO_FREE char *gcloud = file_find_program("gcloud");
    json_object_set_new(facts, "command",
                        json_string("gcloud auth application-default print-access-token"));
    return gcloud || error_set(error, "Install it, or give the path of a key file.",
                               "gcloud is not on the PATH");
}

bool login_settings_record(const json_t *login, json_t *values, json_t *facts, struct grant *grant,
                           struct error *error)
{
    const char *kind = record_text(login, "kind");
    json_t *settings = json_copy(values);
    json_object_del(settings, LOGIN_SECRET);
    EACH_MEMBER (name, value, settings) {
        json_object_del(values, name);
    }
    json_object_update_new(facts, json_pack("{ss so ss}", "kind", kind, "settings", settings,
                                            "setting", LOGIN_SECRET));
    bool is_vertex = text_equal(kind, "vertex");
    if (strstr(record_text_or(values, LOGIN_SECRET, ""), "://"))
        return error_set(error, "Give the URL first, and then the key.", "that key is a URL");
    return check_word(settings, "region",
                      is_vertex ? "^(global|us|eu|[a-z]+-[a-z]+[0-9]{1,2})$"
                                : "^[a-z]{2,4}(-[a-z]+)+-[0-9]$",
                      is_vertex ? "Give its code, such as us-east5 or global."
                                : "Give its code, such as us-east-1.",
                      error) &&
           check_word(settings, "project", "^[a-z0-9][a-z0-9.:-]*$",
                      "Give its ID, such as my-project-123, and not its name.", error) &&
           check_word(settings, "header", "^[a-z]{1,20}[0-9]{0,2}([_-][a-z]{1,20}[0-9]{0,2})*$",
                      "Give its name alone, such as x-api-key.", error) &&
           check_header(settings, error) &&
           check_url(settings, record_text(login, "service"), error) &&
           (!is_vertex || settle_vertex(settings, facts, grant, error));
}

bool login_settings_from_chatgpt(const char *id_token, json_t *values, struct error *error)
{
    enum { YEAR_2100 = 47482 /* days */ };
    json_auto_t *real = oauth_claims(id_token);
    const json_t *about = json_object_get(real, CHATGPT_CLAIMS);
    const char *workspace = record_text(about, "chatgpt_account_id");
    if (!is_word(workspace, LETTERS "_-"))
        return error_set(error, "Log in with an account that has a ChatGPT plan.",
                         "the login names no ChatGPT workspace");
    json_auto_t *header = json_pack("{ss ss}", "alg", "none", "typ", "JWT");
    json_auto_t *claims = json_pack("{sI s{ss ss* ss*}}", "exp", (json_int_t)YEAR_2100 * 86400,
                                    CHATGPT_CLAIMS, "chatgpt_account_id", workspace,
                                    "chatgpt_plan_type", record_text(about, "chatgpt_plan_type"),
                                    "chatgpt_user_id", record_text(about, "chatgpt_user_id"));
    AUTO_BUF struct buf token = {0};
    oauth_add_unsigned_token(&token, header, claims);
    json_object_update_new(values,
                           json_pack("{ss ss}", "workspace", workspace, "claims", token.data));
    return true;
}
