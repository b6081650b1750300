/* Finding the servers that the user's own incus command knows. */
#include "base/base64.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "base/yaml.h"
#include "engine/hosts.h"
#include "engine/incus/address.h"

static void add_local(json_t *found)
{
    const char *folder = getenv("INCUS_DIR"), *socket = getenv("INCUS_SOCKET");
    AUTO_FREE char *named = socket   ? mem_strdup(socket)
                            : folder ? mem_printf("%s/unix.socket", folder)
                                     : NULL;
    bool exists = named && file_exists(named);
    for (const char *const *usual = address_usual_sockets; !named && *usual; usual++)
        exists |= file_exists(*usual);
    if (exists)
        json_array_append_new(
            found, json_pack("{ss ss+}", "name", "incus", "address", "unix:", text_or(named, "")));
}

static const char *text_at(const struct yaml_node *map, const char *key, const char *fallback)
{
    yaml_read_text(yaml_get(map, key), &fallback, NULL);
    return fallback;
}

static json_t *client_file(const char *folder, const char *remote, const char *suffix)
{
    AUTO_FREE char *own = mem_printf("%s/clientcerts/%s.%s", folder, remote, suffix);
    AUTO_FREE char *shared = mem_printf("%s/client.%s", folder, suffix);
    return record_pack_bytes(file_exists(own) ? own : shared);
}

/* Like identity_fingerprint_file(), but without OpenSSL, since the CLI runs it. May be NULL. */
static char *fingerprint_of(const char *path)
{
    static const char begin[] = "-----BEGIN CERTIFICATE-----";
    AUTO_BUF struct buf pem = {0};
    AUTO_BUF struct buf der = {0};
    const char *body = file_read(path, 1 << 20, &pem, NULL) ? strstr(buf_text(&pem), begin) : NULL;
    body = body ? body + strlen(begin) : "";
    return base64_decode(body, strcspn(body, "-"), &der) && der.length
               ? mem_strdup(digest_of(der.data, der.length).hex)
               : NULL;
}

/* Image servers are remotes too. One that a public CA vouches for has no certificate on file. */
static void add_remote(json_t *found, const char *folder, const char *name,
                       const struct yaml_node *remote)
{
    const char *addresses = text_at(remote, "addr", "");
    AUTO_FREE char *address = mem_strndup(addresses, strcspn(addresses, ","));
    AUTO_FREE char *pinned = mem_printf("%s/servercerts/%s.crt", folder, name);
    AUTO_FREE char *fingerprint = fingerprint_of(pinned);
    const char *project = text_at(remote, "project", "default");
    bool public = false;
    yaml_read_bool(yaml_get(remote, "public"), &public, NULL);
    if (public || !text_equal(text_at(remote, "protocol", "incus"), "incus"))
        return;
    json_auto_t *request = json_pack("{ss ss ss*}", "name", name, "address", address, "project",
                                     text_equal(project, "default") || !*project ? NULL : project);
    if (text_starts(address, "unix:") && !text_equal(address, "unix://")) {
        json_array_append(found, request);
    } else if (fingerprint && text_equal(text_at(remote, "auth_type", "tls"), "tls")) {
        json_object_update_new(request, json_pack("{ss so so}", "fingerprint", fingerprint,
                                                  "certificate", client_file(folder, name, "crt"),
                                                  "key", client_file(folder, name, "key")));
        json_array_append(found, request);
    }
}

json_t *hosts_discover(struct error *problem)
{
    json_t *found = json_array();
    add_local(found);
    const char *named = getenv("INCUS_CONF"), *xdg = getenv("XDG_CONFIG_HOME");
    AUTO_FREE char *folder = named                ? paths_absolute(named)
                             : xdg && *xdg == '/' ? mem_printf("%s/incus", xdg)
                                                  : mem_printf("%s/.config/incus", paths_home());
    AUTO_FREE char *path = mem_printf("%s/config.yml", folder);
    AUTO_YAML struct yaml_tree *config = file_exists(path) ? yaml_load(path, problem) : NULL;
    const struct yaml_node *remotes = config ? yaml_get(yaml_root(config), "remotes") : NULL;
    for (size_t i = 0; remotes && remotes->kind == YAML_MAP && i < remotes->count; i++)
        add_remote(found, folder, remotes->keys[i]->text, remotes->items[i]);
    return found;
}
