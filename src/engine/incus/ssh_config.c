#include "engine/incus/ssh_config.h"

#include "base/file.h"
#include "base/text.h"

#include <fnmatch.h>
#include <glob.h>
#include <pwd.h>
#include <unistd.h>

enum { FILE_LIMIT = 1 << 20, MOST_NESTED = 16, SSH_PORT = 22 };

struct ssh_parser {
    struct ssh_config *config;
    const char *host, *home;
    const char *folder; /* of relative includes */
    int depth;
};

static void split_line(const char *line, struct strv *words)
{
    static const char blank[] = " \t\r";
    for (line += strspn(line, blank); *line && *line != '#'; line += strspn(line, blank)) {
        AUTO_BUF struct buf word = {0};
        char quote = 0;
        for (; *line && (quote || !strchr(words->count ? blank : " \t\r=", *line)); line++) {
            if (*line == quote || (!quote && (*line == '"' || *line == '\'')))
                quote = (char)(quote ? 0 : *line);
            else
                buf_add_char(&word, *line);
        }
        line += strspn(line, blank);
        line += !words->count && *line == '=';
        strv_add(words, buf_text(&word));
    }
}

static bool matches(char *const *patterns, const char *host)
{
    bool any = false;
    for (; *patterns; patterns++) {
        bool negated = **patterns == '!';
        if (fnmatch(*patterns + negated, host, FNM_CASEFOLD | FNM_NOESCAPE) != 0)
            continue;
        if (negated)
            return false;
        any = true;
    }
    return any;
}

/* A block with any other condition, such as one that runs a command, does not apply. */
static bool meets_conditions(const struct ssh_parser *parser, char *const *words)
{
    for (; *words; words++) {
        if (strcasecmp(*words, "all") == 0)
            continue;
        bool final = strcasecmp(*words, "host") == 0;
        if (!words[1] || (!final && strcasecmp(*words, "originalhost") != 0))
            return false;
        AUTO_STRV struct strv patterns = strv_pieces(*++words, ",");
        const char *name = final ? parser->config->host_name : NULL;
        if (!patterns.count || !matches(patterns.items, text_or(name, parser->host)))
            return false;
    }
    return true;
}

static bool parse(struct ssh_parser parser, const char *file, const char *text,
                  struct error *error);

static bool read_file(struct ssh_parser parser, const char *path, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    if (++parser.depth > MOST_NESTED)
        return error_set(error, NULL, "%s includes itself", path);
    return !file_exists(path) || (file_read(path, FILE_LIMIT, &text, error) &&
                                  parse(parser, path, buf_text(&text), error));
}

static bool include(struct ssh_parser parser, const char *written, struct error *error)
{
    AUTO_FREE char *pattern = *written == '/' ? mem_strdup(written)
                              : text_starts(written, "~/")
                                  ? mem_printf("%s%s", parser.home, written + 1)
                                  : mem_printf("%s/%s", parser.folder, written);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    bool ok = true;
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = read_file(parser, found.gl_pathv[i], error);
    globfree(&found);
    return ok;
}

static bool apply(struct ssh_parser parser, const struct strv *words, struct error *error)
{
    struct ssh_config *config = parser.config;
    const char *key = words->items[0], *value = words->items[1];
    const struct {
        const char *key;
        char **slot;
    } texts[] = {{"HostName", &config->host_name},
                 {"User", &config->user},
                 {"HostKeyAlias", &config->key_alias},
                 {"IdentityAgent", &config->agent},
                 {"IdentitiesOnly", &config->identities_only},
                 {"ProxyJump", &config->proxy},
                 {"ProxyCommand", &config->proxy}};
    EACH (text, texts, COUNT(texts)) {
        if (strcasecmp(key, text->key) != 0 || *text->slot)
            continue;
        *text->slot = mem_strdup(value);
        if (text->slot == &config->proxy)
            config->proxy_kind = mem_strdup(text->key);
    }
    if (strcasecmp(key, "IdentityFile") == 0)
        strv_add(&config->identities, value);
    if (strcasecmp(key, "UserKnownHostsFile") == 0 && !config->known_hosts.count)
        strv_extend(&config->known_hosts, strv_list(words) + 1);
    long port = config->port;
    if (strcasecmp(key, "Port") == 0 && !port && !text_parse_int(value, 1, 65535, &port))
        return error_set(error, NULL, "\"%s\" is not a port", value);
    config->port = (int)port;
    for (size_t i = 1; strcasecmp(key, "Include") == 0 && parser.home && i < words->count; i++)
        if (!include(parser, words->items[i], error))
            return false;
    return true;
}

static bool parse(struct ssh_parser parser, const char *file, const char *text, struct error *error)
{
    static const char mark[] = "\xef\xbb\xbf";
    AUTO_FREE char *copy = mem_strdup(text + (text_starts(text, mark) ? strlen(mark) : 0));
    char *rest = copy;
    bool applies = true;
    int number = 1;
    for (const char *line; (line = strsep(&rest, "\n")); number++) {
        AUTO_STRV struct strv words = {0};
        split_line(line, &words);
        if (words.count < 2)
            continue;
        if (strcasecmp(words.items[0], "Host") == 0)
            applies = matches(words.items + 1, parser.host);
        else if (strcasecmp(words.items[0], "Match") == 0)
            applies = meets_conditions(&parser, words.items + 1);
        else if (applies && !apply(parser, &words, error))
            return error_prefix(error, "%s:%d", file, number);
    }
    return true;
}

bool ssh_config_parse(struct ssh_config *config, const char *file, const char *text,
                      const char *host, const char *home, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/.ssh", text_or(home, ""));
    return parse((struct ssh_parser){config, host, home, folder}, file, text, error);
}

static const char *local_user(void)
{
    const struct passwd *user = getpwuid(geteuid());
    return user ? user->pw_name : "root";
}

static void expand(char **text, const struct ssh_parser *parser, const char *host_name)
{
    if (!*text)
        return;
    AUTO_FREE char *port = mem_printf("%d", parser->config->port);
    static const char letters[] = "%dhnpru";
    const char *const values[] = {"%",  parser->home,         host_name,   parser->host,
                                  port, parser->config->user, local_user()};
    struct buf out = {0};
    bool at_home = text_starts(*text, "~/");
    buf_add_text(&out, at_home ? parser->home : "");
    for (const char *c = *text + at_home; *c; c++) {
        const char *letter = *c == '%' && c[1] ? strchr(letters, c[1]) : NULL;
        if (letter)
            buf_add_text(&out, values[letter - letters]);
        else
            buf_add_char(&out, *c);
        c += letter != NULL;
    }
    free(*text);
    *text = buf_take(&out);
}

bool ssh_config_load(struct ssh_config *config, const char *host, const char *home,
                     struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/.ssh", home);
    AUTO_FREE char *own = mem_printf("%s/config", folder);
    struct ssh_parser parser = {config, host, home, folder};
    if (!read_file(parser, own, error) ||
        !read_file((struct ssh_parser){config, host, home, "/etc/ssh"}, "/etc/ssh/ssh_config",
                   error))
        return false;
    config->host_name = config->host_name ? config->host_name : mem_strdup(host);
    config->user = config->user ? config->user : mem_strdup(local_user());
    config->port = config->port ? config->port : SSH_PORT;
    if (!config->identities.count)
        STRV_ADD(&config->identities, "~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa");
    if (!config->known_hosts.count)
        STRV_ADD(&config->known_hosts, "~/.ssh/known_hosts", "~/.ssh/known_hosts2");
    strv_add(&config->known_hosts, "/etc/ssh/ssh_known_hosts");
    expand(&config->host_name, &parser, host);
    expand(&config->agent, &parser, config->host_name);
    EACH (path, config->identities.items, config->identities.count)
        expand(path, &parser, config->host_name);
    EACH (path, config->known_hosts.items, config->known_hosts.count)
        expand(path, &parser, config->host_name);
    return true;
}

void ssh_config_free(struct ssh_config *config)
{
    free(config->host_name);
    free(config->user);
    free(config->key_alias);
    free(config->agent);
    free(config->identities_only);
    free(config->proxy_kind);
    free(config->proxy);
    strv_free(&config->identities);
    strv_free(&config->known_hosts);
}
