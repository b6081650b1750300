#include "cli/account_prompt.h"

#include "base/record.h"
#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

enum { LINE_LIMIT = 1 << 16 };

static void interrupt_read(int number UNUSED)
{
}

/* Whether it begins as the service's keys do. Those have no blanks. */
static bool is_key(const struct service_listing *service, const char *text)
{
    EACH (placeholder, service->placeholders, service->placeholder_count)
        if (*text_or(placeholder->prefix, "") && text_starts(text, placeholder->prefix))
            return true;
    return false;
}

/* A long key is often copied from a screen where it took several lines. */
static void read_rest_of_paste(struct termios mode, struct buf *line)
{
    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    mode.c_cc[VMIN] = 0;
    mode.c_cc[VTIME] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    for (char c; line->length < LINE_LIMIT && read(STDIN_FILENO, &c, 1) == 1;)
        buf_add_char(line, c ? c : '\1');
}

/* At a terminal it asks, and hides a secret as it is typed. Ctrl+C restores the terminal. */
static char *read_value(const struct service_listing *service,
                        const struct service_setting *setting)
{
    struct termios usual;
    struct sigaction before;
    bool asking = tcgetattr(STDIN_FILENO, &usual) == 0;
    if (asking) {
        AUTO_FREE char *prompt =
            text_safe(text_or(setting->description, setting->name), TEXT_ONE_LINE);
        struct termios quiet = usual;
        quiet.c_lflag &= setting->secret ? ~(tcflag_t)ECHO : ~0U;
        quiet.c_lflag |= ECHONL;
        sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt_read}, &before);
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet);
        if (setting->usual)
            fprintf(stderr, "%s [%s]: ", prompt, setting->usual);
        else
            fprintf(stderr, "%s: ", prompt);
    }
    struct buf line = {0};
    for (int c; (c = getchar()) != EOF && c != '\n' && line.length < LINE_LIMIT;)
        buf_add_char(&line, c ? (char)c : '\1');
    if (asking) {
        if (is_key(service, buf_text(&line) + strspn(buf_text(&line), " ")))
            read_rest_of_paste(usual, &line);
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
        sigaction(SIGINT, &before, NULL);
    }
    buf_trim_end(&line);
    if (text_starts(buf_text(&line), "\xef\xbb\xbf"))
        buf_drop_front(&line, 3);
    buf_drop_front(&line, strspn(buf_text(&line), " \t"));
    return buf_take(&line);
}

/* Past the start of a line that sets a variable, in any shell, or that is a header. */
static const char *skip_lead(const char *typed)
{
    const char *at = typed;
    EACH_OF (word, "export ", "set ", "$env:")
        at += text_starts(at, *word) ? strlen(*word) : 0;
    size_t name = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    bool is_variable =
        memchr(at, '_', name) || text_starts(at, "KEY=") || text_starts(at, "TOKEN=");
    at = is_variable && at[name] == '=' && at[name + 1] && at[name + 1] != '=' ? at + name + 1
                                                                               : typed;
    EACH_OF (word, "Authorization: ", "x-api-key: ", "Bearer ")
        at += strncasecmp(at, *word, strlen(*word)) == 0 ? strlen(*word) : 0;
    return at;
}

/* A key is often copied with its quotes, or with the rest of its line. A password stays whole. */
static char *unwrap_key(const struct service_listing *service,
                        const struct service_setting *setting, const char *typed)
{
    bool is_token = service->placeholder_count;
    const char *key = typed;
    EACH (placeholder, service->placeholders, service->placeholder_count) {
        AUTO_FREE char *assignment = mem_printf("%s=", placeholder->env);
        const char *statement = typed + (text_starts(typed, "export ") ? strlen("export ") : 0);
        if (text_starts(statement, assignment))
            key = statement + strlen(assignment);
    }
    key = key == typed && is_token ? skip_lead(typed) : key;
    const char *comment = key != typed ? strstr(key, " #") : NULL;
    AUTO_BUF struct buf value = {0};
    buf_add(&value, key, comment ? (size_t)(comment - key) : strlen(key));
    buf_trim_end(&value);
    key = buf_text(&value);
    size_t length = strlen(key);
    bool is_quoted = (is_token || setting->usual) && length > 1 && strchr("\"'`", *key) &&
                     key[length - 1] == *key;
    const char *gaps = is_key(service, key + is_quoted) ? " \t\r\n" : "";
    struct buf bare = {0};
    for (size_t i = is_quoted; i < length - is_quoted; i++)
        if (!strchr(gaps, key[i]))
            buf_add_char(&bare, key[i]);
    return buf_take(&bare);
}

char *account_prompt_read(const struct service_listing *service,
                          const struct service_setting *setting)
{
    AUTO_FREE char *typed = read_value(service, setting);
    if (ferror(stdin) || (feof(stdin) && isatty(STDIN_FILENO)))
        return NULL;
    return !*typed && setting->usual ? mem_strdup(setting->usual)
                                     : unwrap_key(service, setting, typed);
}

const json_t *account_prompt_kind(const json_t *logins)
{
    EACH_ITEM (login, logins) {
        fprintf(stderr, "  %zu  %s\n", login_index + 1, record_text(login, "label"));
    }
    AUTO_FREE char *typed =
        account_prompt_read(&(struct service_listing){0}, &(struct service_setting){"Which one"});
    long number;
    return typed && text_parse_int(typed, 1, (long)json_array_size(logins), &number)
               ? json_array_get(logins, number - 1)
               : NULL;
}
