/*
 * Subordinate ids and apt's sources and settings, as the host gives them; and base64.
 * Seeds: tests/fuzz/seeds/host
 */
#include "base/base64.h"
#include "builder/debian.h"
#include "engine/local/common/idmap.h"
#include "tests/fuzz/fuzz.h"

static void check_ids(const char *text)
{
    enum { OWN_ID = 1000 };
    struct id_range range = {0};
    if (idmap_pick(text, "ann", OWN_ID, OWN_ID, &range))
        REQUIRE(range.first > OWN_ID && range.count >= 65536 &&
                range.count <= UINT32_MAX - range.first);
    AUTO_ERROR struct error error = {0};
    REQUIRE(debian_check_ids("subuid", text, "ann", &error) == !error.message);
}

static void check_apt(const char *text)
{
    AUTO_STRV struct strv sources = {0};
    debian_pick_sources(text, "bookworm", "trixie", &sources);
    for (size_t i = 0; i < sources.count; i++) {
        const char *host = strstr(sources.items[i], "://") + 3;
        REQUIRE(!memchr(host, '@', strcspn(host, "/ ")));
    }
    AUTO_STRV struct strv options = {0};
    AUTO_STRV struct strv env = {0};
    debian_pick_settings(text, &options, &env);
    for (size_t i = 0; i < options.count; i++)
        REQUIRE(!strcasestr(options.items[i], "::Proxy \"http") || !strchr(options.items[i], '@'));
}

static void check_base64(const char *text, size_t length)
{
    AUTO_BUF struct buf encoded = {0};
    AUTO_BUF struct buf decoded = {0};
    base64_decode(text, length, &decoded);
    buf_truncate(&decoded, 0);
    base64_encode(text, length, &encoded);
    REQUIRE(base64_decode(encoded.data, encoded.length, &decoded) && decoded.length == length &&
            memcmp(buf_text(&decoded), text, length) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = mem_strndup(size ? (const char *)data : "", size);
    check_ids(text);
    check_apt(text);
    check_base64(text, strlen(text));
    return 0;
}
