/*
 * Keeps link targets, and lists the links in a sheet. A URL that leaves here starts with http:// or
 * https://, is bounded, and has no space, control or invisible character.
 */
#include "term/hyperlink.h"

#include "base/strv.h"
#include "base/text.h"

#include <ctype.h>

enum { KEPT_LINKS = 512, MAX_URL = 4096, MAX_LABEL = 200, MAX_LISTED = 200 };
/* Characters read and URLs compared for one listing: text can make every eighth cell start a URL.
 */
enum { MAX_LISTING_WORK = 1 << 22 };

struct hyperlink {
    uint16_t number;
    uint32_t hash;
    char *url;
};

static size_t scheme_length(const char *text)
{
    if (strncmp(text, "https://", 8) == 0)
        return 8;
    return strncmp(text, "http://", 7) == 0 ? 7 : 0;
}

static bool is_plain_url(const char *url)
{
    size_t length = strlen(url), scheme = scheme_length(url);
    if (!scheme || length == scheme || length > MAX_URL)
        return false;
    for (size_t at = 0; at < length;) {
        int32_t code;
        at += text_decode(url + at, length - at, &code);
        if (code <= ' ' || !text_code_width(code))
            return false;
    }
    return true;
}

static const char *url_of(const struct hyperlinks *links, uint16_t number)
{
    if (!number || !links->ring || links->ring[number % KEPT_LINKS].number != number)
        return NULL;
    return links->ring[number % KEPT_LINKS].url;
}

uint16_t hyperlink_add(struct hyperlinks *links, const char *url)
{
    if (!is_plain_url(url))
        return 0;
    if (!links->ring)
        links->ring = mem_alloc(KEPT_LINKS * sizeof *links->ring);
    /* A program that keeps redrawing a few links must not push out the rest. */
    uint32_t hash = text_hash(url, strlen(url));
    for (int age = 0; age < KEPT_LINKS / 2; age++) {
        const struct hyperlink *old = &links->ring[(links->newest + KEPT_LINKS - age) % KEPT_LINKS];
        if (old->hash == hash && text_equal(old->url, url))
            return old->number;
    }
    links->newest = links->newest % UINT16_MAX + 1;
    struct hyperlink *link = &links->ring[links->newest % KEPT_LINKS];
    link->number = links->newest;
    link->hash = hash;
    mem_replace(&link->url, url);
    return link->number;
}

void hyperlink_free(struct hyperlinks *links)
{
    for (size_t i = 0; links->ring && i < KEPT_LINKS; i++)
        free(links->ring[i].url);
    free(links->ring);
}

struct listing {
    struct sheet *sheet;
    struct strv urls;
    size_t work;
    struct buf *out;
};

static void list(struct listing *listing, const char *url, const char *label)
{
    listing->work += listing->urls.count + strlen(url);
    if (strv_contains(&listing->urls, url))
        return;
    strv_add(&listing->urls, url);
    buf_printf(listing->out, "%s%s%s\n", url, label ? "\t" : "", text_or(label, ""));
}

static uint16_t link_at(struct sheet *sheet, struct position pos)
{
    return row_slot(sheet_row(sheet, pos.line), pos.col).pen.link;
}

static void list_labelled(struct listing *listing, struct position pos, const char *url)
{
    struct sheet *sheet = listing->sheet;
    AUTO_BUF struct buf label = {0};
    for (uint16_t link = link_at(sheet, pos); link_at(sheet, pos) == link;) {
        row_add_text(sheet_row(sheet, pos.line), pos.col, pos.col + 1, &label);
        if (label.length >= MAX_LABEL || !sheet_next(sheet, &pos))
            break;
    }
    buf_trim_end(&label);
    list(listing, url, buf_text(&label));
}

/* How much of the text is the URL: not the sentence's punctuation, nor a bracket around it. */
static size_t url_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length]; length++) {
        depth += (strchr("([{", text[length]) != NULL) - (strchr(")]}", text[length]) != NULL);
        if (depth < 0)
            break;
    }
    while (length && strchr(".,;:!?'*", text[length - 1]))
        length--;
    return length;
}

static bool in_url(uint32_t code)
{
    return code > ' ' && code < 0x7f && !strchr("\"<>`", (int)code);
}

/* A URL does not start in the middle of a word or of another's path. */
static bool continues_url(uint32_t code)
{
    return code < 0x80 && (isalnum((int)code) || code == '/');
}

static void list_written(struct listing *listing, struct position pos)
{
    struct sheet *sheet = listing->sheet;
    AUTO_BUF struct buf url = {0};
    while (in_url(sheet_code(sheet, pos)) && url.length <= MAX_URL) {
        buf_add_char(&url, (char)sheet_code(sheet, pos));
        if ((url.length == 8 && !scheme_length(url.data)) || !sheet_next(sheet, &pos))
            break;
    }
    listing->work += url.length;
    if (url.length > MAX_URL)
        return;
    buf_truncate(&url, url_length(buf_text(&url)));
    if (is_plain_url(buf_text(&url)))
        list(listing, url.data, NULL);
}

void hyperlink_list(const struct hyperlinks *links, struct sheet *sheet, struct buf *out)
{
    struct listing listing = {.sheet = sheet, .out = out};
    struct position pos = {sheet->last, sheet->cols};
    for (bool more = true;
         more && listing.urls.count < MAX_LISTED && listing.work < MAX_LISTING_WORK;) {
        struct position before = pos;
        more = sheet_previous(sheet, &before);
        uint16_t link = link_at(sheet, pos);
        const char *url = url_of(links, link);
        if (url && (!more || link_at(sheet, before) != link))
            list_labelled(&listing, pos, url);
        else if (!url && sheet_code(sheet, pos) == 'h' &&
                 !(more && continues_url(sheet_code(sheet, before))))
            list_written(&listing, pos);
        pos = before;
    }
    strv_free(&listing.urls);
}
