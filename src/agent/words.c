#include "agent/words.h"

#include "base/text.h"

bool words_read(const struct yaml_node *node, const char *place, struct strv *words,
                struct error *error)
{
    if (!yaml_expect(node, YAML_LIST, error) || !yaml_read_texts(node, words, error))
        return false;
    if (!place || !words->count)
        return true;
    EACH (word, words->items, words->count)
        if (text_ends(*word, place))
            return true;
    AUTO_FREE char *remedy = mem_printf("Add \"%s\", in quotes, as an argument of its own.", place);
    return yaml_error(node, error, remedy, "the command has no place for the %.*s",
                      (int)strlen(place) - 2, place + 1);
}

void words_fill(const struct strv *words, const struct strv *flags, const char *place,
                const char *value, struct strv *argv)
{
    EACH (word, words->items, words->count) {
        if (text_equal(*word, WORDS_FLAGS))
            strv_extend(argv, flags ? strv_list(flags) : NULL);
        else if (!text_ends(*word, place))
            strv_add(argv, *word);
        else if (value)
            strv_printf(argv, "%.*s%s", (int)(strlen(*word) - strlen(place)), *word, value);
    }
}
