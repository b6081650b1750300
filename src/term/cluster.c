/*
 * Segments text by Unicode's rules, one code point at a time, so that the result cannot depend on
 * how a stream is split. ASCII always starts a cluster. A cluster is one cell wide or two.
 */
#include "term/cluster.h"

#include "base/text.h"

#include <utf8proc.h>

enum { EMOJI_PRESENTATION = 0xfe0f, NEWEST_EMOJI_FIRST = 0x1fa70, NEWEST_EMOJI_LAST = 0x1faff };

static int code_width(int32_t code)
{
    /* This block is where new emoji go, also those that the library does not know yet. */
    if (code >= NEWEST_EMOJI_FIRST && code <= NEWEST_EMOJI_LAST)
        return 2;
    return code < 0 ? 0 : text_code_width(code);
}

static bool has_emoji_form(int32_t code)
{
    return code == '#' || code == '*' || (code >= '0' && code <= '9') ||
           utf8proc_get_property(code)->boundclass == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC;
}

bool cluster_start(struct cluster *cluster, int32_t code)
{
    int width = code_width(code);
    if (!width)
        return false;
    *cluster = (struct cluster){.width = width, .last = code};
    cluster->length = utf8proc_encode_char(code, (uint8_t *)cluster->text);
    return true;
}

bool cluster_extend(struct cluster *cluster, int32_t code)
{
    int32_t state = cluster->break_state;
    if (code < 0xa0 || utf8proc_grapheme_break_stateful(cluster->last, code, &state))
        return false;
    uint8_t bytes[4];
    int length = utf8proc_encode_char(code, bytes);
    cluster->full |= cluster->length + length >= CLUSTER_SIZE;
    if (!cluster->full) {
        memcpy(cluster->text + cluster->length, bytes, length);
        cluster->length += length;
        if (code_width(code) || (code == EMOJI_PRESENTATION && has_emoji_form(cluster->last)))
            cluster->width = 2;
    }
    cluster->last = code;
    cluster->break_state = state;
    return true;
}

int cluster_measure(const char *bytes, size_t length)
{
    struct cluster cluster = {0};
    if (length >= CLUSTER_SIZE)
        return 0;
    for (size_t at = 0, used; at < length; at += used) {
        int32_t code;
        used = text_decode(bytes + at, length - at, &code);
        if (!(at ? cluster_extend(&cluster, code) : cluster_start(&cluster, code)))
            return 0;
    }
    return cluster.width;
}
