#include "guest/trust.h"

#include "base/base64.h"
#include "base/file.h"
#include "guest/provision.h"
#include "guest/user.h"
#include "link/protocol.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define JAVA_STORE "/etc/ssl/coppice.jks"
#define JAVA_OPTION "-Djavax.net.ssl.trustStore=" JAVA_STORE
#define FIREFOX_POLICIES "/etc/firefox/policies/policies.json"
#define BUNDLE_HOOKS "/etc/ca-certificates/update.d"
#define BUNDLE_HOOK BUNDLE_HOOKS "/coppice"

enum { FILE_LIMIT = 1 << 24 };

struct system_store {
    const char *bundle, *anchors, *java;
};

static const struct system_store *find_system_store(void)
{
    static const struct system_store fedora = {"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                               "/etc/pki/ca-trust/source/anchors",
                                               "/etc/pki/ca-trust/extracted/java/cacerts"};
    static const struct system_store debian = {"/etc/ssl/certs/ca-certificates.crt",
                                               "/usr/local/share/ca-certificates",
                                               "/etc/ssl/certs/java/cacerts"};
    return file_exists(fedora.bundle) ? &fedora : &debian;
}

/* Appends the first certificate in the PEM text as DER. Returns the text after it, or NULL. */
static const char *read_certificate(const char *pem, struct buf *der)
{
    static const char begin[] = "-----BEGIN CERTIFICATE-----";
    const char *body = strstr(pem, begin);
    if (!body)
        return NULL;
    body += strlen(begin);
    size_t length = strcspn(body, "-");
    return base64_decode(body, length, der) ? body + length : NULL;
}

static void make_link(const char *target, const char *path)
{
    unlink(path);
    if (symlink(target, path) < 0)
        return; /* the bundle will do for most */
}

/* Does what the system's own tool would, which takes a second. */
static void trust_system(const char *bundle_path, const char *anchor, const char *certificate,
                         const char *hash)
{
    provision_file(anchor, certificate);
    AUTO_BUF struct buf bundle = {0};
    if (!file_read(bundle_path, FILE_LIMIT, &bundle, NULL) ||
        strstr(buf_text(&bundle), certificate))
        return;
    buf_add_text(&bundle, certificate);
    provision_file(bundle_path, bundle.data);
    AUTO_FREE char *by_hash = mem_printf("/etc/ssl/certs/%s.0", hash);
    make_link(anchor, by_hash);
    make_link(anchor, "/etc/ssl/certs/coppice.pem"); /* Debian fills a new JDK's store from these */
}

static void add_number(struct buf *out, uint32_t number)
{
    buf_add(out, &(uint32_t){htonl(number)}, sizeof number);
}

static void add_java_text(struct buf *out, const char *text)
{
    buf_add(out, &(uint16_t){htons(strlen(text))}, sizeof(uint16_t));
    buf_add_text(out, text);
}

/*
 * The bundle as a JKS file, for a JDK that has a store of its own. The digest at its end is left
 * blank: Java checks that only when it is given a password.
 */
static bool write_java_store(const char *bundle_path)
{
    enum { JKS_VERSION = 2, TRUSTED_CERTIFICATE = 2, DATE_SIZE = 8, DIGEST_SIZE = 20 };
    AUTO_BUF struct buf bundle = {0};
    AUTO_BUF struct buf entries = {0};
    AUTO_BUF struct buf der = {0};
    if (!file_read(bundle_path, FILE_LIMIT, &bundle, NULL))
        return false;
    uint32_t count = 0;
    for (const char *rest = buf_text(&bundle); (rest = read_certificate(rest, &der));) {
        AUTO_FREE char *alias = mem_printf("ca-%u", ++count);
        add_number(&entries, TRUSTED_CERTIFICATE);
        add_java_text(&entries, alias);
        buf_add(&entries, (char[DATE_SIZE]){0}, DATE_SIZE);
        add_java_text(&entries, "X.509");
        add_number(&entries, der.length);
        buf_add(&entries, der.data, der.length);
        buf_truncate(&der, 0);
    }
    AUTO_BUF struct buf store = {0};
    add_number(&store, 0xfeedfeed);
    add_number(&store, JKS_VERSION);
    add_number(&store, count);
    buf_add(&store, entries.data, entries.length);
    buf_add(&store, (char[DIGEST_SIZE]){0}, DIGEST_SIZE);
    provision_bytes(JAVA_STORE, store.data, store.length);
    return true;
}

/* Rebuilding is slow, so the store gets its bundle's mtime and is skipped while they match. */
int trust_refresh(void)
{
    const char *path = find_system_store()->bundle;
    struct stat bundle, store;
    if (stat(path, &bundle) < 0)
        return 1;
    if (stat(JAVA_STORE, &store) == 0 && store.st_mtim.tv_sec == bundle.st_mtim.tv_sec &&
        store.st_mtim.tv_nsec == bundle.st_mtim.tv_nsec)
        return 0;
    const struct timespec times[] = {bundle.st_atim, bundle.st_mtim};
    return !write_java_store(path) || utimensat(AT_FDCWD, JAVA_STORE, times, 0) < 0;
}

static void trust_java(void)
{
    trust_refresh();
    file_make_dirs(BUNDLE_HOOKS, 0755, NULL);
    provision_file(BUNDLE_HOOK, "#!/bin/sh\n[ ! -x " GUEST_HELPER " ] || " GUEST_HELPER " trust\n");
    provision_mode(BUNDLE_HOOK, 0755);
}

/*
 * Chromium's headless shell, which Playwright and Puppeteer run, reads no policy: only the user's
 * NSS database. That can name p11-kit's module, which serves the system's store. The loader
 * replaces $LIB.
 */
static void trust_nss(const char *name)
{
    struct user user;
    if (!user_find(name, &user))
        return;
    AUTO_FREE char *parent = mem_printf("%s/.pki", user.home);
    AUTO_FREE char *folder = mem_printf("%s/nssdb", parent);
    AUTO_FREE char *modules = mem_printf("%s/pkcs11.txt", folder);
    /* Chromium would leave a database at its newer place for this one. */
    AUTO_FREE char *newer = mem_printf("%s/.local/share/pki/nssdb", user.home);
    if (!file_exists(modules) && !file_exists(newer)) {
        AUTO_FREE char *text = mem_printf(
            "library=\nname=NSS Internal PKCS #11 Module\nparameters=configdir='sql:%s'\n"
            "NSS=Flags=internal,critical slotParams=(1={slotFlags=[ECC,RSA,DSA,DH,RC2,RC4,DES,"
            "RANDOM,SHA1,MD5,MD2,SSL,TLS,AES,Camellia,SEED,SHA256,SHA512]})\n\n"
            "library=/usr/$LIB/pkcs11/p11-kit-trust.so\nname=System trust\n\n",
            folder);
        provision_default(modules, text);
        EACH_OF (path, parent, folder, modules)
            if (lchown(*path, user.uid, user.gid) < 0)
                break;
    }
    user_free(&user);
}

static void trust_browsers(const char *anchor, const char *certificate)
{
    AUTO_BUF struct buf der = {0};
    AUTO_BUF struct buf policy = {0};
    read_certificate(certificate, &der);
    buf_add_text(&policy, "{\"CACertificates\": [\"");
    base64_encode(der.data, der.length, &policy);
    buf_add_text(&policy, "\"]}\n");
    EACH_OF (browser, "chromium", "opt/chrome") {
        AUTO_FREE char *folder = mem_printf("/etc/%s/policies/managed", *browser);
        AUTO_FREE char *path = mem_printf("%s/coppice.json", folder);
        file_make_dirs(folder, 0755, NULL);
        provision_file(path, policy.data);
    }
    AUTO_FREE char *firefox =
        mem_printf("{\"policies\": {\"Certificates\": {\"Install\": [\"%s\"]}}}\n", anchor);
    provision_default(FIREFOX_POLICIES, firefox);
    trust_nss(GUEST_USER);
    trust_nss("root");
}

const char *trust_install(const char *certificate, const char *hash)
{
    const struct system_store *store = find_system_store();
    AUTO_FREE char *anchor = mem_printf("%s/coppice.crt", store->anchors);
    file_make_dirs(store->anchors, 0755, NULL);
    trust_system(store->bundle, anchor, certificate, hash);
    trust_java();
    trust_browsers(anchor, certificate);
    return store->bundle;
}

static bool distribution_java_trusts(const char *certificate)
{
    AUTO_BUF struct buf der = {0};
    AUTO_BUF struct buf store = {0};
    return read_certificate(certificate, &der) &&
           file_read(find_system_store()->java, FILE_LIMIT, &store, NULL) &&
           memmem(buf_text(&store), store.length, der.data, der.length);
}

/* Prepends the option, so that a store that the variable already names still wins. */
static void add_java_option(struct buf *script, const char *variable)
{
    buf_printf(script,
               "case ${%s-} in *trustStore=*) ;; *) export %s=\"" JAVA_OPTION "${%s:+ $%s}\" ;; "
               "esac\n",
               variable, variable, variable, variable);
}

void trust_add_exports(const char *certificate, struct buf *script)
{
    buf_add_text(script, "export PLAYWRIGHT_FIREFOX_POLICIES_JSON=" FIREFOX_POLICIES "\n");
    add_java_option(script, "GRADLE_OPTS");
    /* Every JVM announces this variable on stderr, so it is left out where it is not needed. */
    if (distribution_java_trusts(certificate))
        buf_add_text(script, "[ \"$(command -v java)\" = /usr/bin/java ] || ");
    add_java_option(script, "JAVA_TOOL_OPTIONS");
}
