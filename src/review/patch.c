#include "review/patch.h"

#include "base/strv.h"
#include "base/text.h"

struct parser {
    struct patch *patch;
    struct patch_file *file;
    struct patch_hunk *hunk;
    int old_number, new_number;
    /* A file that only moved has no mode in its header, so that comes from its raw line. */
    unsigned *moved_modes;
    size_t moved_count, moved_used;
};

/* Undoes git's C quoting, if the name has it. */
static char *read_name(const char *at, const char *end)
{
    static const char letters[] = "abtnvfr";
    if (at >= end || *at != '"')
        return mem_strndup(at, MAX(end - at, 0));
    AUTO_BUF struct buf name = {0};
    for (at++; at < end && *at != '"'; at++) {
        if (*at != '\\' || end - at < 2) {
            buf_add_char(&name, *at);
        } else if (*++at >= '0' && *at <= '3' && end - at > 2) {
            buf_add_char(&name, (char)((at[0] & 3) << 6 | (at[1] & 7) << 3 | (at[2] & 7)));
            at += 2;
        } else {
            const char *letter = *at ? strchr(letters, *at) : NULL;
            buf_add_char(&name, (char)(letter ? '\a' + (letter - letters) : *at));
        }
    }
    return buf_take(&name);
}

/* The line names the file twice, but for a rename, whose own lines follow. */
static void begin_file(struct parser *parser, const char *line, const char *names, const char *end)
{
    struct patch *patch = parser->patch;
    AUTO_FREE char *name = read_name(names, names + (end - names) / 2);
    ARRAY_PUSH(patch->files, patch->file_count) = (struct patch_file){
        mem_strdup(name + MIN(strlen(name), 2)), .first_hunk = patch->hunk_count, .start = line};
    parser->file = &patch->files[patch->file_count - 1];
    parser->hunk = NULL;
}

static const char *after(const char *line, const char *prefix)
{
    return text_starts(line, prefix) ? line + strlen(prefix) : NULL;
}

static unsigned read_mode(const char *text)
{
    return (unsigned)strtoul(text, NULL, 8);
}

static void read_index(struct patch_file *file, const char *ids, const char *end)
{
    const char *id = memmem(ids, end - ids, "..", 2);
    if (!id || file->blob)
        return;
    size_t length = strspn(id + 2, "0123456789abcdef");
    file->blob = mem_strndup(id + 2, length);
    if (id[2 + length] == ' ')
        file->old_mode = file->new_mode = read_mode(id + 2 + length);
}

static void read_header(struct parser *parser, const char *line, const char *end)
{
    struct patch_file *file = parser->file;
    const char *rest;
    if ((rest = after(line, "old mode ")) || (rest = after(line, "deleted file mode "))) {
        file->old_mode = read_mode(rest);
    } else if ((rest = after(line, "new mode ")) || (rest = after(line, "new file mode "))) {
        file->new_mode = read_mode(rest);
    } else if ((rest = after(line, "rename from "))) {
        free(file->old_path);
        file->old_path = read_name(rest, end);
    } else if ((rest = after(line, "rename to "))) {
        free(file->path);
        file->path = read_name(rest, end);
    } else if ((rest = after(line, "index "))) {
        read_index(file, rest, end);
    } else if (after(line, "similarity index 100%") && parser->moved_used < parser->moved_count) {
        unsigned mode = parser->moved_modes[parser->moved_used++];
        if (!file->new_mode)
            file->old_mode = file->new_mode = mode;
    } else if (after(line, "Binary files ") || after(line, "GIT binary patch")) {
        file->binary = true;
    }
}

static const char *read_range(const char *at, int *start, int *count)
{
    enum { MOST_LINES = 1 << 29 };
    char *end;
    long first = strtol(at, &end, 10), lines = *end == ',' ? strtol(end + 1, &end, 10) : 1;
    *count = (int)CLAMP(lines, 0, MOST_LINES);
    *start = (int)CLAMP(first, 0, MOST_LINES) + !*count;
    return end;
}

static void begin_hunk(struct parser *parser, const char *line, const char *end)
{
    struct patch *patch = parser->patch;
    struct patch_hunk hunk = {.first = patch->line_count};
    const char *at = read_range(line + strlen("@@ -"), &hunk.old_start, &hunk.old_count);
    at = read_range(at, &hunk.new_start, &hunk.new_count);
    hunk.heading = end - at > 4 ? at + 4 : end;
    hunk.heading_length = (int)(end - hunk.heading);
    ARRAY_PUSH(patch->hunks, patch->hunk_count) = hunk;
    parser->hunk = &patch->hunks[patch->hunk_count - 1];
    parser->old_number = hunk.old_start;
    parser->new_number = hunk.new_start;
    if (!parser->file->hunk_count++)
        parser->file->body = line;
}

static void add_line(struct parser *parser, const char *line, const char *end)
{
    char sign = *line;
    ARRAY_PUSH(parser->patch->lines, parser->patch->line_count) = (struct patch_line){
        line + 1, (int)(end - line - 1), sign == ' ' || sign == '-' ? parser->old_number++ : 0,
        sign == ' ' || sign == '+' ? parser->new_number++ : 0, sign};
    parser->hunk->count++;
    parser->file->added += sign == '+';
    parser->file->removed += sign == '-';
}

/* ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS", a tab, and the names. */
static void read_raw(struct parser *parser, const char *line, const char *end)
{
    const char *tab = memchr(line, '\t', end - line);
    if (tab && tab - line > 16 && text_starts(tab - 5, " R100"))
        ARRAY_PUSH(parser->moved_modes, parser->moved_count) = read_mode(line + 8);
}

void patch_parse(struct patch *patch, struct buf *text)
{
    *patch = (struct patch){*text};
    *text = (struct buf){0};
    struct parser parser = {patch};
    const char *limit = buf_text(&patch->text) + patch->text.length;
    for (const char *line = buf_text(&patch->text), *end, *names; line < limit; line = end + 1) {
        end = memchr(line, '\n', limit - line);
        end = end ? end : limit;
        if (parser.hunk && *line && strchr(parser.hunk->count ? " +-\\" : " +-", *line))
            add_line(&parser, line, end);
        else if ((names = after(line, "diff --git ")))
            begin_file(&parser, line, names, end);
        else if (!parser.file)
            read_raw(&parser, line, end);
        else if (after(line, "@@ -"))
            begin_hunk(&parser, line, end);
        else if (!parser.hunk)
            read_header(&parser, line, end);
        if (parser.file)
            parser.file->end = MIN(end + 1, limit);
        if (parser.file && !parser.hunk)
            parser.file->body = parser.file->end;
    }
    free(parser.moved_modes);
    /* So that their ends can be worked out even when they are empty. */
    patch->files = patch->files ? patch->files : mem_alloc(sizeof *patch->files);
    patch->lines = patch->lines ? patch->lines : mem_alloc(sizeof *patch->lines);
}

void patch_free(struct patch *patch)
{
    EACH (file, patch->files, patch->file_count) {
        free(file->path);
        free(file->old_path);
        free(file->blob);
    }
    free(patch->files);
    free(patch->hunks);
    free(patch->lines);
    buf_free(&patch->text);
    *patch = (struct patch){0};
}

const struct patch_line *patch_lines_of(const struct patch *patch, const struct patch_file *file,
                                        size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < file->hunk_count; i++)
        *count += patch->hunks[file->first_hunk + i].count;
    return *count ? &patch->lines[patch->hunks[file->first_hunk].first] : NULL;
}

char *patch_describe(const struct patch_file *file)
{
    AUTO_STRV struct strv parts = {0};
    AUTO_FREE char *old_path = text_safe(text_or(file->old_path, ""), TEXT_ONE_LINE);
    unsigned mode = file->new_mode ? file->new_mode : file->old_mode;
    if (file->old_path)
        strv_printf(&parts, "renamed from %s", old_path);
    else if (!file->old_mode || !file->new_mode)
        strv_add(&parts, file->new_mode ? "new" : "deleted");
    if (file->old_mode && file->new_mode && file->old_mode != file->new_mode)
        strv_printf(&parts, "mode %o to %o", file->old_mode & 0777, file->new_mode & 0777);
    else if (!file->old_mode && mode == MODE_EXECUTABLE)
        strv_add(&parts, "executable");
    if (mode == MODE_SYMLINK || mode == MODE_SUBMODULE)
        strv_add(&parts, mode == MODE_SYMLINK ? "symlink" : "submodule");
    if (file->binary)
        strv_add(&parts, "binary");
    return strv_join(&parts, ", ");
}

void patch_add_hunks(const struct patch *patch, const struct patch_file *file, const bool *chosen,
                     struct buf *out)
{
    buf_add(out, file->start, file->body - file->start);
    long long shift = 0;
    for (size_t i = 0; i < file->hunk_count; i++) {
        const struct patch_hunk *hunk = &patch->hunks[file->first_hunk + i];
        if (!chosen[i])
            continue;
        buf_printf(out, "@@ -%d,%d +%lld,%d @@\n", hunk->old_start - !hunk->old_count,
                   hunk->old_count, hunk->old_start + shift - !hunk->new_count, hunk->new_count);
        shift += hunk->new_count - hunk->old_count;
        for (size_t k = hunk->first; k < hunk->first + hunk->count; k++) {
            buf_add(out, patch->lines[k].text - 1, patch->lines[k].length + 1);
            buf_add_char(out, '\n');
        }
    }
}
