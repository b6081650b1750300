/* Keeps the list of diagnostics. Text is made safe as it comes in. */
#include "template/diagnostic.h"

#include "base/text.h"

enum { MAX_EACH = 100 };

static void add(struct diagnostics *list, const struct diagnostic *raw)
{
    list->errors += raw->severity == SEVERITY_ERROR;
    AUTO_FREE char *file = text_safe(raw->file, TEXT_ONE_LINE);
    AUTO_FREE char *message = text_safe(raw->message, TEXT_ONE_LINE);
    size_t alike = 0;
    EACH (old, list->items, list->count) {
        alike += old->severity == raw->severity;
        if (alike == MAX_EACH || (old->line == raw->line && old->column == raw->column &&
                                  text_equal(old->file, file) && text_equal(old->message, message)))
            return;
    }
    struct diagnostic copy = *raw;
    copy.file = mem_strdup(file);
    copy.message = mem_strdup(message);
    copy.remedy = raw->remedy ? text_safe(raw->remedy, TEXT_ONE_LINE) : NULL;
    ARRAY_PUSH(list->items, list->count) = copy;
}

static PRINTF(5, 0) void add_at(struct diagnostics *list, enum severity severity,
                                const struct yaml_node *at, const char *remedy, const char *format,
                                va_list args)
{
    AUTO_BUF struct buf message = {0};
    buf_vprintf(&message, format, args);
    add(list, &(struct diagnostic){severity, (char *)at->file, at->line, at->column,
                                   (char *)buf_text(&message), (char *)remedy});
}

bool diagnostics_error(struct diagnostics *list, const struct yaml_node *at, const char *remedy,
                       const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_at(list, SEVERITY_ERROR, at, remedy, format, args);
    va_end(args);
    return false;
}

void diagnostics_warn(struct diagnostics *list, const struct yaml_node *at, const char *remedy,
                      const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_at(list, SEVERITY_WARNING, at, remedy, format, args);
    va_end(args);
}

void diagnostics_add_error(struct diagnostics *list, const char *file, const struct error *error)
{
    struct diagnostic item = {SEVERITY_ERROR, (char *)file, 1, 1, error->message, error->remedy};
    AUTO_FREE char *name = text_safe(file, TEXT_ONE_LINE);
    if (text_starts(error->message, name) && error->message[strlen(name)] == ':') {
        char *rest = error->message + strlen(name);
        item.line = (int)strtol(rest + 1, &rest, 10);
        item.column = (int)strtol(rest + strspn(rest, ":"), &rest, 10);
        item.message = rest + strspn(rest, ": ");
    }
    add(list, &item);
}

void diagnostics_extend(struct diagnostics *list, const struct diagnostics *more)
{
    EACH (item, more->items, more->count)
        add(list, item);
}

void diagnostics_format(const struct diagnostics *list, struct buf *out)
{
    EACH (item, list->items, list->count) {
        buf_printf(out, "%s:%d:%d: %s: %s\n", item->file, item->line, item->column,
                   item->severity == SEVERITY_ERROR ? "error" : "warning", item->message);
        if (item->remedy)
            buf_printf(out, "  %s\n", item->remedy);
    }
}

bool diagnostics_pass(const struct diagnostics *list, struct error *error)
{
    EACH (item, list->items, list->count)
        if (item->severity == SEVERITY_ERROR)
            return error_set(error, item->remedy, "%s:%d:%d: %s", item->file, item->line,
                             item->column, item->message);
    return true;
}

void diagnostics_free(struct diagnostics *list)
{
    EACH (item, list->items, list->count) {
        free(item->file);
        free(item->message);
        free(item->remedy);
    }
    free(list->items);
    *list = (struct diagnostics){0};
}
