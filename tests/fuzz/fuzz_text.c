/*
 * The small readers of text: making it safe, sizes, numbers, key names and the fuzzy search.
 * Seeds: tests/fuzz/seeds/text
 */
#include "base/nearest.h"
#include "base/record.h"
#include "review/risk.h"
#include "term/key.h"
#include "tests/fuzz/fuzz.h"
#include "ui/widgets/fuzzy.h"

static void check_bytes(const char *bytes, size_t size)
{
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, bytes, size, TEXT_ONE_LINE);
    REQUIRE(strlen(buf_text(&safe)) == safe.length && fuzz_is_safe(safe.data) &&
            !strchr(buf_text(&safe), '\n'));
    json_auto_t *packed = record_pack_data(bytes, size);
    AUTO_BUF struct buf unpacked = {0};
    record_unpack_data(packed, &unpacked);
    REQUIRE(unpacked.length == size && memcmp(buf_text(&unpacked), bytes, size) == 0);
}

static void check_word(const char *word, const char *other)
{
    uint64_t bytes, again;
    if (text_parse_size(word, &bytes))
        REQUIRE(bytes <= INT64_MAX && text_parse_size(text_format_size(bytes).text, &again));
    long number;
    if (text_parse_int(word, -5, 1000, &number))
        REQUIRE(number >= -5 && number <= 1000);

    struct key key, same;
    AUTO_BUF struct buf name = {0};
    AUTO_STRV struct strv guesses = {0};
    if (key_parse(word, &key)) {
        key_format(key, &name);
        REQUIRE(key_parse(buf_text(&name), &same) && key_equal(key, same));
    } else {
        key_guesses(word, &guesses);
    }
    AUTO_FREE bool *matched = mem_alloc(strlen(other) + 1);
    fuzzy_match(word, other, &(int){0}, matched);
    free(nearest_hint(word, LIST(other)));
    REQUIRE(risk_link_escapes(other, word) || word[0] != '/');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_bytes(size ? (const char *)data : "", size);
    AUTO_STRV struct strv lines = {0};
    fuzz_lines(data, size, 2, &lines);
    for (size_t i = 0; i < MIN(lines.count, 8); i++)
        check_word(lines.items[i], lines.items[!i]);
    return 0;
}
