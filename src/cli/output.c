#include "cli/output.h"

#include "base/record.h"
#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

bool output_is_rich(int fd)
{
    const char *no_color = getenv("NO_COLOR");
    return isatty(fd) && !(no_color && *no_color) && !text_equal(getenv("TERM"), "dumb");
}

const char *output_paint_code(enum paint paint)
{
    static const char *const codes[] = {"\033[32m", "\033[33m", "\033[31m",
                                        "\033[1m",  "\033[36m", "\033[m"};
    return codes[paint];
}

struct painted output_paint(int fd, enum paint paint, const char *short_literal)
{
    struct painted painted;
    bool rich = output_is_rich(fd);
    snprintf(painted.text, sizeof painted.text, "%s%s%s", rich ? output_paint_code(paint) : "",
             short_literal, rich ? output_paint_code(PAINT_PLAIN) : "");
    return painted;
}

void output_warn(const char *lead, const char *text)
{
    fprintf(stderr, "%s %s\n", output_paint(STDERR_FILENO, PAINT_WARNING, lead).text, text);
}

static void add_value(struct buf *out, const json_t *value, enum column_kind kind)
{
    if (json_is_string(value)) {
        text_add_safe(out, json_string_value(value), json_string_length(value), TEXT_ONE_LINE);
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            buf_add_text(out, i ? "," : "");
            add_value(out, json_array_get(value, i), kind);
        }
    } else if (json_is_number(value) && kind == COLUMN_SIZE) {
        buf_add_text(out, text_format_size(json_integer_value(value)).text);
    } else if (value && !json_is_null(value)) {
        record_dump(value, JSON_COMPACT | JSON_ENSURE_ASCII, out);
        buf_add_text(out, kind == COLUMN_PERCENT ? "%" : "");
    }
}

static void add_cells(struct strv *cells, const json_t *record, const struct column *columns,
                      bool table)
{
    for (const struct column *column = columns; column->field; column++) {
        AUTO_BUF struct buf cell = {0};
        if (record)
            add_value(&cell, json_object_get(record, column->field),
                      table ? column->kind : COLUMN_TEXT);
        if (column->title || !table)
            strv_add(cells, !record ? column->title : cell.length ? cell.data : "-");
    }
}

static void print_table(const json_t *records, const struct column *columns)
{
    AUTO_STRV struct strv cells = {0};
    add_cells(&cells, NULL, columns, true);
    size_t count = MAX(cells.count, 1);
    for (size_t i = 0; i < json_array_size(records); i++)
        add_cells(&cells, json_array_get(records, i), columns, true);
    AUTO_FREE int *widths = mem_alloc(count * sizeof *widths);
    for (size_t i = 0; i < cells.count; i++)
        widths[i % count] = MAX(widths[i % count], text_width(cells.items[i]));
    for (size_t i = 0; i < cells.count; i++) {
        if (i % count == count - 1)
            printf("%s\n", cells.items[i]);
        else
            printf("%s%*s", cells.items[i], widths[i % count] - text_width(cells.items[i]) + 2, "");
    }
}

void output_records(enum format format, const json_t *records, const struct column *columns)
{
    if (format == FORMAT_JSON) {
        AUTO_BUF struct buf text = {0};
        record_dump(records, JSON_INDENT(2) | JSON_ENSURE_ASCII, &text);
        puts(buf_text(&text));
        return;
    }
    json_auto_t *list =
        json_is_array(records) ? json_incref((json_t *)records) : json_pack("[O]", records);
    if (format == FORMAT_TABLE)
        print_table(list, columns);
    for (size_t i = 0; format == FORMAT_PLAIN && i < json_array_size(list); i++) {
        AUTO_STRV struct strv cells = {0};
        add_cells(&cells, json_array_get(list, i), columns, false);
        AUTO_FREE char *line = strv_join(&cells, "\t");
        puts(line);
    }
}

void output_list(enum format format, const json_t *records, const struct column *columns,
                 const char *none)
{
    if (json_array_size(records) || format != FORMAT_TABLE)
        output_records(format, records, columns);
    else
        fprintf(stderr, "%s\n", none);
}
