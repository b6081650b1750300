#include "highlight/bat.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"
#include "highlight/confine.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_LINE = 4096, LONGEST_NAME = 64, MOST_INPUT = 16 << 20 };

#define SAMPLE "return;\n"

/* bat names no tokens. Of its themes, this one tells the most kinds apart. */
#define THEME "TwoDark"
static const struct {
    const char *colour;
    enum token token;
} meanings[] = {
    {"38;2;92;99;112", TOKEN_COMMENT},   {"38;2;198;120;221", TOKEN_KEYWORD},
    {"38;2;152;195;121", TOKEN_STRING},  {"38;2;209;154;102", TOKEN_CONSTANT},
    {"38;2;190;80;70", TOKEN_CONSTANT},  {"38;2;97;175;239", TOKEN_FUNCTION},
    {"38;2;86;182;194", TOKEN_FUNCTION}, {"38;2;229;192;123", TOKEN_TYPE},
    {"38;2;224;108;117", TOKEN_NAME},
};

char *bat_find(void)
{
    char *debian = file_find_program("batcat");
    return debian ? debian : file_find_program("bat");
}

void bat_add_line(struct buf *text, const char *line, size_t length)
{
    length -= length && line[length - 1] == '\r';
    length = length > LONGEST_LINE ? 0 : length;
    char *copy = memcpy(buf_reserve(text, length + 1), line, length);
    for (size_t at = 0, step; at < length; at += step) {
        int32_t code = (unsigned char)line[at];
        step = code < 0x80 ? 1 : text_decode(line + at, length - at, &code);
        if ((code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0) || code == 0xfeff)
            memset(copy + at, ' ', step);
    }
    copy[length] = '\n';
    buf_commit(text, length + 1);
}

struct proc *bat_start(uv_loop_t *loop, const char *path, const struct buf *text,
                       const struct proc_events *events, void *user)
{
    /* bat reads the name while it can still open files. */
    const char *last = basename(path);
    AUTO_FREE char *name = mem_strdup(last + MAX(strlen(last), LONGEST_NAME) - LONGEST_NAME);
    for (char *c = name; *c; c++)
        if (!isascii(*c) || (!isalnum(*c) && !strchr(".+-", *c)))
            *c = '_';
    return proc_start(loop,
                      &(struct proc_spec){LIST(PROC_SELF, BAT_ROLE, name), .input = buf_text(text),
                                          .input_length = text->length},
                      events, user);
}

int bat_main(const char *name)
{
    AUTO_FREE char *program = bat_find();
    AUTO_FREE char *named = mem_printf("--file-name=%s", name);
    AUTO_BUF struct buf text = {0};
    AUTO_ERROR struct error error = {0};
    if (!program || !file_read_fd(STDIN_FILENO, MOST_INPUT, &text))
        return 1;
    /* The user's own settings, themes and grammars are left out. */
    if (confine_filter(LIST(program, "--no-config", "--color=always", "--style=plain",
                            "--paging=never", "--wrap=never", "--tabs=0", "--theme", THEME,
                            "--map-syntax=*.[cm]ts:TypeScript", "--map-syntax=*.jsonc:JSON", named),
                       LIST("COLORTERM=truecolor", "HOME=/nonexistent"), &text, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}

static enum token token_of(const char *escape)
{
    for (size_t i = 0; i < COUNT(meanings); i++)
        if (text_ends(escape, meanings[i].colour))
            return meanings[i].token;
    return TOKEN_PLAIN;
}

static bool read_byte(struct bat_reader *reader, char byte)
{
    if (reader->escape_length && byte == 'm') {
        reader->escape[reader->escape_length] = '\0';
        reader->escape_length = 0;
        reader->token = token_of(reader->escape);
        return true;
    }
    if (reader->escape_length || byte == '\033') {
        reader->escape[reader->escape_length++] = byte;
        return reader->escape_length < sizeof reader->escape;
    }
    if (reader->at == reader->text->length || byte != reader->text->data[reader->at])
        return false;
    reader->tokens[reader->at++] = reader->token;
    reader->coloured += reader->token != TOKEN_PLAIN;
    return true;
}

bool bat_read(struct bat_reader *reader, const char *bytes, size_t length)
{
    for (size_t i = 0; !reader->failed && i < length; i++)
        reader->failed = !read_byte(reader, bytes[i]);
    return !reader->failed;
}

static void judge_sample(void *user, struct proc_result *result)
{
    struct error *error = user;
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, SAMPLE);
    uint8_t tokens[sizeof SAMPLE] = {0};
    bat_read(&(struct bat_reader){&text, tokens}, result->out.data, result->out.length);
    if (result->status)
        proc_error(result, "bat does not run, so reviews have none", error);
    else if (tokens[0] != TOKEN_KEYWORD)
        error_set(error, NULL, "bat prints colours that are not known, so reviews have none");
}

bool bat_check(struct error *error)
{
    static const struct proc_events events = {.done = judge_sample};
    AUTO_FREE char *program = bat_find();
    if (!program)
        return error_set(error, "Install the package bat.",
                         "bat is not installed, so reviews have none");
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, SAMPLE);
    uv_loop_t loop = {0};
    uv_loop_init(&loop);
    bat_start(&loop, "sample.c", &text, &events, error);
    uv_run(&loop, UV_RUN_DEFAULT);
    loop_close(&loop);
    if (error->message)
        mem_replace(&error->remedy, "Put the package bat's own program first on PATH.");
    return !error->message;
}
