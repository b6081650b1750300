#include "ui/widgets/phrase.h"

#include "base/text.h"

void phrase_add(struct phrase *phrase, enum role role, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    BUF_ADD_FORMATTED(&text, format);
    ARRAY_PUSH(phrase->words, phrase->count) =
        (struct word){role, text_safe(buf_text(&text), TEXT_ONE_LINE)};
}

static const char *gap_before(const struct phrase *phrase, size_t index)
{
    return index ? text_or(phrase->gap, " ") : "";
}

int phrase_width(const struct phrase *phrase, size_t most)
{
    int width = 0;
    for (size_t i = 0; i < MIN(phrase->count, most); i++)
        width += text_width(gap_before(phrase, i)) + text_width(phrase->words[i].text);
    return width;
}

int phrase_draw(const struct phrase *phrase, struct canvas canvas, int col)
{
    for (size_t i = 0; i < phrase->count; i++) {
        const struct word *word = &phrase->words[i];
        const char *gap = gap_before(phrase, i);
        if (i && col + text_width(gap) + text_width(word->text) > canvas.cols)
            break;
        col = draw_text(canvas, draw_text(canvas, col, 0, ROLE_MUTED, gap), 0, word->role,
                        word->text);
    }
    return col;
}

char *phrase_text(const struct phrase *phrase)
{
    struct buf text = {0};
    for (size_t i = 0; i < phrase->count; i++)
        buf_printf(&text, "%s%s", gap_before(phrase, i), phrase->words[i].text);
    return text.data ? buf_take(&text) : mem_strdup("");
}

void phrase_free(struct phrase *phrase)
{
    EACH (word, phrase->words, phrase->count)
        free(word->text);
    free(phrase->words);
    *phrase = (struct phrase){0};
}
