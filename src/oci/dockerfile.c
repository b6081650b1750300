#include "oci/dockerfile.h"

#include "base/text.h"
#include "oci/name.h"
#include "oci/source.h"

#define BLANKS " \t"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum { MOST_STAGES = 200, MOST_IMAGES = 32, MOST_ARGS = 500, WORD_LIMIT = 4096, MOST_NESTED = 8 };

/* Where an instruction names an image or a stage. */
struct mention {
    size_t start, end; /* in the instruction's text */
    char *image;       /* NULL for a stage */
    size_t stage;
};

struct instruction {
    struct buf text;     /* on one line */
    const char *written; /* up to `end`, and from there its here-documents up to `after` */
    const char *end, *after;
    int line, lines;
    size_t stage; /* counted from 1 */
    bool uses_context;
    struct mention *mentions;
    size_t mention_count;
};

struct reading {
    const char *next;
    int line;
    char escape;
    const char *const *given;
    struct strv variables; /* the ARGs before the first FROM, as NAME=VALUE */
    struct strv stages;    /* their names, or "" */
    struct instruction *all;
    size_t count;
};

static char *take_line(struct reading *reading)
{
    size_t length = strcspn(reading->next, "\n");
    char *line = mem_strndup(reading->next, length);
    reading->next += length + (reading->next[length] == '\n');
    reading->line++;
    return line;
}

/* Only the comments at the very top can be directives. */
static char find_escape(const char *text)
{
    for (; *text == '#'; text += strcspn(text, "\n"), text += *text == '\n') {
        AUTO_FREE char *line = mem_strndup(text, strcspn(text, "\n"));
        AUTO_STRV struct strv words = strv_pieces(line, "#=" BLANKS);
        if (!strchr(line, '='))
            break;
        if (words.count == 2 && strcasecmp(words.items[0], "escape") == 0)
            return words.items[1][0];
    }
    return '\\';
}

/* Joins the continued lines. It is empty for a comment or a blank line. */
static void take_instruction(struct reading *reading, struct buf *text)
{
    for (bool first = true; *reading->next; first = false) {
        AUTO_FREE char *line = take_line(reading);
        size_t length = strlen(line), indent = strspn(line, BLANKS);
        if (!line[indent] || line[indent] == '#') {
            if (first)
                return;
            continue;
        }
        while (strchr(BLANKS, line[length - 1]))
            length--;
        bool continued = line[length - 1] == reading->escape;
        buf_add(text, line, length - continued);
        if (!continued)
            return;
    }
}

/* Finds the word at or after *start, which blanks end only outside quotes. Returns its end. */
static size_t find_word(const char *text, size_t *start)
{
    size_t end = *start += strspn(text + *start, BLANKS);
    for (char quote = 0; text[end] && (quote || !strchr(BLANKS, text[end])); end++)
        if (text[end] == '\\' && quote != '\'' && text[end + 1])
            end++;
        else if (text[end] == quote)
            quote = 0;
        else if (!quote && strchr("\"'", text[end]))
            quote = text[end];
    return end;
}

#define EACH_WORD(start, end, text, from)                                              \
    for (size_t(start) = (from), (end); ((end) = find_word(text, &(start))) > (start); \
         (start) = (end))

static const char *value_in(const char *const *entries, const char *name, size_t length)
{
    const char *value = NULL;
    for (; *entries; entries++)
        if (strncmp(*entries, name, length) == 0 && (*entries)[length] == '=')
            value = *entries + length + 1;
    return value;
}

static const char *expand(const struct reading *reading, const char *text, int depth,
                          struct buf *out);

/* Takes what follows a $: NAME, {NAME}, {NAME:-WORD} or {NAME:+WORD}. Returns what is left. */
static const char *expand_variable(const struct reading *reading, const char *text, int depth,
                                   struct buf *out)
{
    bool braced = *text == '{';
    size_t length = strspn(text += braced, NAME_LETTERS);
    const char *value = value_in(strv_list(&reading->variables), text, length);
    text += length;
    if (!braced || depth > MOST_NESTED) {
        buf_add_text(out, text_or(value, ""));
        return text;
    }
    bool colon = *text == ':', set = value && (*value || !colon);
    char sign = text[colon];
    AUTO_BUF struct buf word = {0};
    text = expand(reading, text + colon + (sign == '-' || sign == '+'), depth + 1, &word);
    buf_add_text(out, sign == '+' ? (set ? buf_text(&word) : "") : set ? value : buf_text(&word));
    return text + (*text == '}');
}

/* Drops quotes and fills in variables, up to the end or, inside braces, the closing one. */
static const char *expand(const struct reading *reading, const char *text, int depth,
                          struct buf *out)
{
    for (char quote = 0;
         *text && !(depth && !quote && *text == '}') && out->length <= WORD_LIMIT;) {
        char c = *text++;
        if (c == quote || (!quote && strchr("\"'", c)))
            quote = (char)(quote ? 0 : c);
        else if (c == '$' && quote != '\'')
            text = expand_variable(reading, text, depth, out);
        else if (c == reading->escape && quote != '\'' && *text)
            buf_add_char(out, *text++);
        else
            buf_add_char(out, c);
    }
    return text;
}

static char *expand_part(const struct reading *reading, const char *text, size_t start, size_t end)
{
    AUTO_FREE char *word = mem_strndup(text + start, end - start);
    AUTO_BUF struct buf out = {0};
    expand(reading, word, 0, &out);
    return buf_take(&out);
}

static void read_args(struct reading *reading, const char *text, size_t from)
{
    EACH_WORD(start, end, text, from)
    {
        AUTO_FREE char *entry = expand_part(reading, text, start, end);
        size_t length = strcspn(entry, "=");
        const char *given = value_in(reading->given, entry, length);
        if (reading->variables.count <= MOST_ARGS && (given || entry[length]))
            strv_printf(&reading->variables, "%.*s=%s", (int)length, entry,
                        given ? given : entry + length + 1);
    }
}

/* Counted from 1; 0 if there is none. */
static size_t find_stage(const struct reading *reading, const char *name)
{
    size_t stage = reading->stages.count;
    while (stage && (!*name || strcasecmp(reading->stages.items[stage - 1], name) != 0))
        stage--;
    return stage;
}

static void mention(struct reading *reading, struct instruction *one, size_t start, size_t end)
{
    AUTO_FREE char *name = expand_part(reading, one->text.data, start, end);
    size_t stage = find_stage(reading, name);
    long number;
    if (!stage && text_parse_int(name, 0, MOST_STAGES, &number))
        stage = number + 1;
    if (stage || !text_equal(name, "scratch"))
        ARRAY_PUSH(one->mentions, one->mention_count) =
            (struct mention){start, end, stage ? NULL : mem_strdup(name), stage};
}

static void read_from(struct reading *reading, struct instruction *one, size_t from)
{
    const char *text = one->text.data;
    AUTO_FREE char *name = mem_strdup("");
    int position = 0;
    EACH_WORD(start, end, text, from)
    {
        if (!position && text_starts(text + start, "--"))
            continue;
        if (++position == 1) {
            mention(reading, one, start, end);
        } else if (position == 3) {
            free(name);
            name = mem_strndup(text + start, end - start);
        }
    }
    strv_add(&reading->stages, name);
}

/* A mount of the type bind, which is the default, shows the context unless it has a `from`. */
static void read_mount(struct reading *reading, struct instruction *one, size_t start, size_t end)
{
    const char *text = one->text.data;
    bool binds = true;
    for (size_t stop; start < end; start = stop + 1) {
        stop = start + strcspn(text + start, ",\"" BLANKS);
        if (text_starts(text + start, "from="))
            mention(reading, one, start + strlen("from="), stop);
        if (text_starts(text + start, "from=") ||
            (text_starts(text + start, "type=") && !text_starts(text + start, "type=bind")))
            binds = false;
    }
    one->uses_context |= binds;
}

static void skip_document(struct reading *reading, const char *text, size_t start, size_t end)
{
    start += strspn(text + start, "0123456789");
    if (!text_starts(text + start, "<<") || text[start + 2] == '<')
        return;
    bool indented = text[start + 2] == '-';
    AUTO_FREE char *mark = expand_part(reading, text, start + 2 + indented, end);
    while (*mark && *reading->next) {
        AUTO_FREE char *line = take_line(reading);
        if (text_equal(line + (indented ? strspn(line, "\t") : 0), mark))
            break;
    }
}

static void read_step(struct reading *reading, struct instruction *one, size_t from, bool copies)
{
    const char *text = one->text.data;
    bool in_flags = true;
    one->uses_context = copies;
    EACH_WORD(start, end, text, from)
    {
        in_flags = in_flags && text_starts(text + start, "--");
        if (in_flags && text_starts(text + start, "--from=")) {
            mention(reading, one, start + strlen("--from="), end);
            one->uses_context = false;
        } else if (in_flags && text_starts(text + start, "--mount=")) {
            read_mount(reading, one, start + strlen("--mount="), end);
        } else {
            skip_document(reading, text, start, end);
        }
    }
}

static void read_instruction(struct reading *reading)
{
    struct instruction *one = &ARRAY_PUSH(reading->all, reading->count);
    *one = (struct instruction){.written = reading->next, .line = reading->line + 1};
    take_instruction(reading, &one->text);
    one->end = reading->next;
    one->lines = reading->line + 1 - one->line;
    size_t start = 0, end = find_word(buf_text(&one->text), &start);
    AUTO_FREE char *verb = mem_strndup(buf_text(&one->text) + start, end - start);
    bool copies = strcasecmp(verb, "COPY") == 0 || strcasecmp(verb, "ADD") == 0;
    if (strcasecmp(verb, "FROM") == 0)
        read_from(reading, one, end);
    else if (strcasecmp(verb, "ARG") == 0 && !reading->stages.count)
        read_args(reading, one->text.data, end);
    else if (copies || strcasecmp(verb, "RUN") == 0)
        read_step(reading, one, end, copies);
    one->stage = reading->stages.count;
    one->after = reading->next;
}

static bool add_copy(struct dockerfile_plan *plan, const char *image, struct error *error)
{
    size_t number = 0;
    while (number < plan->images.count && !text_equal(plan->images.items[number], image))
        number++;
    buf_printf(&plan->text, DOCKERFILE_COPY, number);
    if (number < plan->images.count)
        return true;
    strv_add(&plan->images, image);
    if (number == MOST_IMAGES)
        return error_set(error, NULL, "a Dockerfile can use at most %d images", MOST_IMAGES);
    if (!*image)
        return error_set(error, "Give its ARG a value, there or under `args`.",
                         "the name of the image is empty");
    return oci_source_check(oci_source_parse(image), error);
}

static bool write_instruction(struct dockerfile_plan *plan, const struct instruction *one,
                              struct error *error)
{
    size_t written = 0;
    EACH (named, one->mentions, one->mention_count) {
        if (!named->image)
            continue;
        buf_add(&plan->text, one->text.data + written, named->start - written);
        written = named->end;
        if (!add_copy(plan, named->image, error))
            return error_prefix(error, "line %d", one->line);
    }
    if (written)
        buf_add_text(&plan->text, one->text.data + written);
    for (int i = 0; written && i < one->lines; i++)
        buf_add_char(&plan->text, '\n');
    const char *rest = written ? one->end : one->written;
    buf_add(&plan->text, rest, one->after - rest);
    plan->uses_context |= one->uses_context;
    return true;
}

static bool write_plan(struct dockerfile_plan *plan, const struct reading *reading,
                       const char *target, struct error *error)
{
    size_t last = target ? find_stage(reading, target) : reading->stages.count;
    if (reading->stages.count > MOST_STAGES)
        return error_set(error, NULL, "it has more than %d stages", MOST_STAGES);
    if (!last)
        return reading->stages.count ? error_set(error, NULL, "it has no stage named %s", target)
                                     : error_set(error, NULL, "it has no FROM");
    bool needed[MOST_STAGES + 2] = {true};
    needed[last] = true;
    for (size_t i = reading->count; i-- > 0;)
        EACH (named, reading->all[i].mentions, reading->all[i].mention_count)
            needed[named->stage] |= needed[reading->all[i].stage];
    EACH (one, reading->all, reading->count)
        if (!needed[one->stage])
            buf_add(&plan->text, one->written, one->after - one->written);
        else if (!write_instruction(plan, one, error))
            return false;
    return true;
}

/* Without a BOM, and with LF for CRLF, which a here-document would otherwise keep. */
static char *tidy(const struct buf *content)
{
    AUTO_BUF struct buf text = {0};
    const char *c = buf_text(content);
    for (c += text_starts(c, "\xef\xbb\xbf") ? 3 : 0; *c; c++)
        if (!text_starts(c, "\r\n"))
            buf_add_char(&text, *c);
    return buf_take(&text);
}

bool dockerfile_read(struct dockerfile_plan *plan, const struct buf *content,
                     const char *const *args, const char *target, struct error *error)
{
    *plan = (struct dockerfile_plan){0};
    if (strlen(buf_text(content)) < content->length)
        return error_set(error, "Save it as UTF-8.", "it is not text, or is UTF-16");
    AUTO_FREE char *text = tidy(content);
    struct reading reading = {text, .escape = find_escape(text), .given = args};
    EACH_OF (side, "BUILD", "TARGET") {
        strv_printf(&reading.variables, "%sPLATFORM=linux/%s", *side, oci_architecture());
        strv_printf(&reading.variables, "%sARCH=%s", *side, oci_architecture());
        strv_printf(&reading.variables, "%sOS=linux", *side);
    }
    while (*reading.next && reading.stages.count <= MOST_STAGES)
        read_instruction(&reading);
    bool ok = write_plan(plan, &reading, target, error);
    EACH (one, reading.all, reading.count) {
        EACH (named, one->mentions, one->mention_count)
            free(named->image);
        free(one->mentions);
        buf_free(&one->text);
    }
    free(reading.all);
    strv_free(&reading.variables);
    strv_free(&reading.stages);
    return ok;
}

void dockerfile_free(struct dockerfile_plan *plan)
{
    strv_free(&plan->images);
    buf_free(&plan->text);
}
