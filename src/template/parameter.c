/* Checks a value against its parameter's type. */
#include "template/parameter.h"

#include "base/text.h"
#include "template/pattern.h"

enum { MAX_VALUE = 4096 };

const struct parameter *parameter_find(const struct tool_def *tool, const char *name)
{
    EACH (parameter, tool->parameters.items, tool->parameters.count)
        if (text_equal(parameter->name, name))
            return parameter;
    return NULL;
}

/* Returns NULL, or what the value must be, which the caller frees. */
static char *tidy(const struct parameter *parameter, char **value)
{
    AUTO_FREE char *safe = text_safe(*value, TEXT_ONE_LINE);
    if (!text_equal(safe, *value) || strlen(*value) > MAX_VALUE)
        return mem_printf("one line of at most %d bytes, without control characters", MAX_VALUE);

    long number = 0;
    bool truth = false;
    switch (parameter->type) {
    case PARAMETER_STRING:
        if (parameter->pattern && pattern_match(parameter->pattern, *value) == PATTERN_DIFFERS)
            return mem_printf("text that matches %s", parameter->pattern);
        break;
    case PARAMETER_INTEGER:
        if (!text_parse_int(*value, parameter->min, parameter->max, &number))
            return mem_printf("a whole number from %ld to %ld", parameter->min, parameter->max);
        break;
    case PARAMETER_BOOLEAN:
        if (!yaml_read_bool(&(struct yaml_node){YAML_SCALAR, "", .text = *value}, &truth, NULL))
            return mem_strdup("true or false");
        mem_replace(value, truth ? "true" : "false");
        break;
    case PARAMETER_ENUM:
        if (!strv_contains(&parameter->options, *value)) {
            AUTO_FREE char *options = strv_join(&parameter->options, ", ");
            return mem_printf("one of %s", options);
        }
        break;
    }
    return NULL;
}

bool parameter_check(const struct parameter *parameter, char **value, const struct yaml_node *at,
                     struct diagnostics *found)
{
    AUTO_FREE char *wanted = tidy(parameter, value);
    return !wanted || diagnostics_error(found, at, NULL, "\"%s\" must be %s, not \"%.80s\"",
                                        parameter->name, wanted, *value);
}
