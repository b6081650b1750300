/*
 * What the Incus engine and its helper read: addresses, tokens, ssh's configuration, the answers to
 * an upgrade, to SFTP and to DHCP. The first byte chooses.
 * With: src/guest/dhcp.c
 */
#include "base/base64.h"
#include "base/codec.h"
#include "engine/incus/address.h"
#include "engine/incus/sftp_walk.h"
#include "engine/incus/ssh_config.h"
#include "engine/incus/upgrade.h"
#include "guest/dhcp.h"

#include <netinet/in.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_address(const char *bytes, size_t length)
{
    for (const char *const *scheme = LIST("", "unix:", "https://", "ssh://"); *scheme; scheme++) {
        AUTO_FREE char *text = mem_printf("%s%.*s", *scheme, (int)length, bytes);
        AUTO_STRUCT(address) address = {0};
        if (address_parse(text, &address, NULL) && address.host && strpbrk(address.host, " /@\n"))
            abort();
        free(address_read_fingerprint(text, NULL));
    }
}

static void read_token(const char *bytes, size_t length)
{
    AUTO_BUF struct buf encoded = {0};
    AUTO_BUF struct buf decoded = {0};
    base64_encode(bytes, length, &encoded);
    if (!base64_decode(buf_text(&encoded), encoded.length, &decoded) || decoded.length != length ||
        memcmp(buf_text(&decoded), bytes, length) != 0)
        abort();
    free(address_read_token(buf_text(&encoded), NULL));
    base64_decode(bytes, length, &decoded);
}

static void read_ssh_config(const char *bytes, size_t length)
{
    AUTO_FREE char *text = mem_strndup(bytes, length);
    struct ssh_config config = {0};
    ssh_config_parse(&config, "config", text, "a", NULL, NULL);
    ssh_config_free(&config);
}

static void read_upgrade(const char *bytes, size_t length)
{
    AUTO_ERROR struct error error = {0};
    if (upgrade_parse(bytes, length, &error) > (long)length ||
        (error.message && strchr(error.message, '\033')))
        abort();
}

static void read_sftp(const char *bytes, size_t length)
{
    static const char greeting[] = {0, 0, 0, 5, 2, 0, 0, 0, 3};
    AUTO_STRV struct strv paths = {0};
    AUTO_BUF struct buf out = {0};
    strv_add(&paths, "/a");
    struct sftp_walk walk = {&paths, &paths};
    sftp_walk_begin(&walk, &out);
    sftp_walk_receive(&walk, greeting, sizeof greeting, &out, NULL);
    for (long used; (used = sftp_walk_receive(&walk, bytes, length, &out, NULL)) > 0; bytes += used)
        length -= used;
    for (size_t i = 0; i < walk.count; i++)
        if (*walk.files[i].path != '/' || strstr(walk.files[i].path, "/../"))
            abort();
    sftp_walk_free(&walk);
}

/* Also as the options of a packet that is otherwise right. */
static void read_dhcp(const char *bytes, size_t length)
{
    enum { OPTIONS_AT = 20 + 8 + 240 };
    const struct dhcp_client client = {0};
    struct dhcp_lease lease = {0};
    AUTO_BUF struct buf packet = {0};
    buf_add(&packet, (const uint8_t[28]){0x45, [9] = IPPROTO_UDP, [23] = DHCP_CLIENT_PORT}, 28);
    dhcp_compose(&client, DHCP_OFFER, &lease, &packet);
    if (!dhcp_parse(&client, (const uint8_t *)packet.data, packet.length, &lease))
        abort();
    AUTO_FREE uint8_t *exact = mem_alloc(OPTIONS_AT + length);
    memcpy(exact, packet.data, OPTIONS_AT);
    memcpy(exact + OPTIONS_AT, bytes, length);
    dhcp_parse(&client, exact, OPTIONS_AT + length, &lease);
    dhcp_parse(&client, (const uint8_t *)bytes, length, &lease);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const readers[])(const char *, size_t) = {
        read_address, read_token, read_ssh_config, read_upgrade, read_sftp, read_dhcp};
    if (size)
        readers[data[0] % COUNT(readers)]((const char *)data + 1, size - 1);
    return 0;
}
