#include "builder/debian.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

/* Debian 13 has renamed it, and keeps this name as a symlink. */
#define KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"
#define PACKAGES                                                                         \
    "systemd,systemd-sysv,dbus,sudo,git,ca-certificates,curl,less,nano,procps,iproute2," \
    "iputils-ping,strace,bash-completion,apt-utils,netbase,openssh-server,rsync,"        \
    "libnss-myhostname,p11-kit-modules,tzdata"
#define TARGET_FORMAT "$(REPO_URI) $(RELEASE) $(COMPONENT) $(CODENAME) $(ORIGIN)"

enum { USUAL_LOG_LINES = 1320, NEEDED_IDS = 65535, ERRORS_SHOWN = 3 };

/* What follows the release's name, in one of its three suites; NULL in any other. */
static const char *suffix_of(const char *suite)
{
    const char *rest = strchrnul(suite, '-');
    return !*rest || text_equal(rest, "-updates") || text_equal(rest, "-security") ? rest : NULL;
}

static bool is_of_release(const char *suite, const char *codename)
{
    return codename && text_starts(suite, codename) && suite + strlen(codename) == suffix_of(suite);
}

static char *without_password(const char *uri)
{
    const char *host = strstr(uri, "://") + 3;
    const char *at = memrchr(host, '@', strcspn(host, "/"));
    return mem_printf("%.*s%s", (int)(host - uri), uri, at ? at + 1 : host);
}

void debian_pick_sources(const char *targets, const char *own, const char *wanted,
                         struct strv *sources)
{
    AUTO_STRV struct strv lines = strv_pieces(targets, "\n");
    bool has_archive = false;
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_STRV struct strv fields = strv_pieces(lines.items[i], " ");
        if (fields.count != 5 || !text_starts(fields.items[0], "http") ||
            !strstr(fields.items[0], "://"))
            continue;
        /* Before the first `apt-get update`, apt leaves the last two unexpanded. */
        bool expanded = fields.items[4][0] != '$';
        const char *suite = fields.items[expanded ? 3 : 1], *suffix = suffix_of(suite);
        bool debian = expanded ? text_equal(fields.items[4], "Debian")
                               : is_of_release(suite, own) && text_equal(fields.items[2], "main");
        if (!debian || !suffix)
            continue;
        has_archive |= !*suffix;
        AUTO_FREE char *uri = without_password(fields.items[0]);
        AUTO_FREE char *line = mem_printf("deb %s %s%s %s", uri, wanted, suffix, fields.items[2]);
        if (!strv_contains(sources, line))
            strv_add(sources, line);
    }
    if (!has_archive)
        strv_free(sources);
}

static bool is_local_proxy(const char *url)
{
    return strstr(url, "://127.") || strstr(url, "://localhost") || strstr(url, "://[::1]");
}

void debian_pick_settings(const char *dump, struct strv *options, struct strv *env)
{
    static const char *const shared[] = {
        "Acquire::Check-Valid-Until", "Acquire::Check-Date",    "Acquire::Retries",
        "Acquire::ForceIPv4",         "Acquire::http::Timeout", "Acquire::http::Pipeline-Depth"};
    static const char *const proxies[][2] = {{"Acquire::http::Proxy", "http_proxy"},
                                             {"Acquire::https::Proxy", "https_proxy"}};
    AUTO_STRV struct strv lines = strv_pieces(dump, "\n");
    EACH (line, lines.items, lines.count) {
        AUTO_STRV struct strv words = strv_pieces(*line, " \";");
        for (size_t k = 0; words.count == 2 && k < COUNT(shared); k++)
            if (strcasecmp(words.items[0], shared[k]) == 0)
                strv_add(options, *line);
        for (size_t k = 0; words.count == 2 && k < COUNT(proxies); k++) {
            if (strcasecmp(words.items[0], proxies[k][0]) != 0 || !strstr(words.items[1], "://"))
                continue;
            strv_printf(env, "%s=%s", proxies[k][1], words.items[1]);
            if (!strchr(words.items[1], '@') && !is_local_proxy(words.items[1]))
                strv_add(options, *line);
        }
    }
}

bool debian_check_ids(const char *kind, const char *grants, const char *user, struct error *error)
{
    AUTO_FREE char *lines = mem_printf("\n%s", grants);
    AUTO_FREE char *start = mem_printf("\n%s:", user);
    char *rest = strstr(lines, start);
    if (!rest)
        return error_set(error, "Put your name there, in place of your number if that is there.",
                         "/etc/%s has no line for %s, which mmdebstrap needs", kind, user);
    unsigned long first = strtoul(rest + strlen(start), &rest, 10);
    unsigned long count = *rest == ':' ? strtoul(rest + 1, NULL, 10) : 0;
    AUTO_FREE char *range = mem_printf("%lu-%lu", first, first + count - 1);
    AUTO_FREE char *to_the_end = mem_printf("Run: sudo usermod --del-%ss %s --add-%ss %s %s", kind,
                                            range, kind, range, user);
    return count >= NEEDED_IDS ||
           error_set(error, count ? to_the_end : NULL,
                     "mmdebstrap uses the first range of %s in /etc/%s, which is too small", user,
                     kind);
}

bool debian_check_keyring(const char *path, const struct debian_release *release,
                          struct error *error)
{
    AUTO_BUF struct buf keys = {0};
    if (!file_read(path, 16 << 20, &keys, NULL))
        return error_set(error, "Install the package debian-archive-keyring.",
                         "Debian's packages cannot be verified without %s", path);
    /* A key's name is plain text in the file, so this needs no gpg. */
    EACH_OF (name, release->oldest_key, release->codename)
        if (memmem(buf_text(&keys), keys.length, *name, strlen(*name)))
            return true;
    AUTO_FREE char *remedy = mem_printf("Install a newer debian-archive-keyring, such as Debian's "
                                        "own, or put `base-image: images:%s` in config.yaml.",
                                        release->alias);
    return error_set(error, remedy, "%s is too old to have a key for %s", path, release->image);
}

static bool check_host(const struct debian_release *release, struct error *error)
{
    AUTO_FREE char *program = file_find_program("mmdebstrap");
    if (!program)
        return error_set(error, "Install the package mmdebstrap.",
                         "the Debian base is made by mmdebstrap, which is not installed");
    const struct passwd *user = geteuid() ? getpwuid(geteuid()) : NULL;
    for (const char *const *kind = LIST("subuid", "subgid"); user && *kind; kind++) {
        AUTO_FREE char *path = mem_printf("/etc/%s", *kind);
        AUTO_BUF struct buf grants = {0};
        file_read(path, 64 << 20, &grants, NULL);
        if (!debian_check_ids(*kind, buf_text(&grants), user->pw_name, error))
            return false;
    }
    return debian_check_keyring(KEYRING, release, error);
}

bool debian_check(struct error *error)
{
    return check_host(debian_release_newest(), error);
}

struct bootstrap {
    const struct debian_release *release;
    char *archive;
    struct buf release_targets, all_targets, settings;
    int ignored_status, status;
};

static void ask_apt(struct job *job, struct bootstrap *bootstrap, const char *const *argv,
                    struct buf *out)
{
    job_spawn(job, &(struct proc_spec){argv},
              (struct job_capture){"cannot read apt's settings", out, &bootstrap->ignored_status});
}

static void read_settings(struct job *job, struct bootstrap *bootstrap)
{
    if (!check_host(bootstrap->release, job_error(job)))
        return;
    ask_apt(job, bootstrap,
            LIST("apt-get", "indextargets", "--format", TARGET_FORMAT, "Identifier: Packages"),
            &bootstrap->release_targets);
    ask_apt(job, bootstrap,
            LIST("apt-get", "indextargets", "--no-release-info", "--format", TARGET_FORMAT,
                 "Identifier: Packages"),
            &bootstrap->all_targets);
    ask_apt(job, bootstrap, LIST("apt-config", "dump"), &bootstrap->settings);
}

/* NULL unless the host is Debian. */
static char *host_release(void)
{
    AUTO_BUF struct buf text = {0};
    buf_add_char(&text, '\n');
    file_read("/etc/os-release", 65536, &text, NULL);
    const char *line = strstr(text.data, "\nVERSION_CODENAME=");
    if (!line || !strstr(text.data, "\nID=debian\n"))
        return NULL;
    const char *name = strchr(line, '=') + 1;
    return mem_strndup(name, strcspn(name, "\n"));
}

static void run_mmdebstrap(struct job *job, struct bootstrap *bootstrap)
{
    const char *release = bootstrap->release->codename;
    AUTO_FREE char *own = host_release();
    /* With none, as on Ubuntu, mmdebstrap takes Debian's public mirrors. */
    AUTO_STRV struct strv sources = {0};
    debian_pick_sources(buf_text(&bootstrap->release_targets), own, release, &sources);
    if (!sources.count)
        debian_pick_sources(buf_text(&bootstrap->all_targets), own, release, &sources);
    AUTO_STRV struct strv options = {0};
    AUTO_STRV struct strv env = {0};
    debian_pick_settings(buf_text(&bootstrap->settings), &options, &env);
    /* It works under subordinate ids, which cannot reach the user's own folders. */
    STRV_ADD(&env, "TMPDIR=/var/tmp", "LC_ALL=C.UTF-8");

    AUTO_STRV struct strv argv =
        STRV_OF("mmdebstrap", "--verbose", "--mode=unshare", "--variant=apt", "--format=tar",
                "--skip=cleanup/apt/lists", "--dpkgopt=force-unsafe-io");
    /* Only Debian's own apt trusts these keys unasked, and mmdebstrap would need gpg to see that.
     */
    STRV_ADD(&argv, "--keyring=" KEYRING, "--skip=check/signed-by");
    strv_add(&argv, "--include=" PACKAGES);
    /* Long descriptions make each update two thirds larger. */
    strv_add(&argv, "--aptopt=Acquire::Languages \"none\";");
    /* See packages.sh. */
    strv_add(&argv, "--customize-hook=touch \"$1\"/etc/ssh/unasked");
    EACH (option, options.items, options.count)
        strv_printf(&argv, "--aptopt=%s", *option);
    STRV_ADD(&argv, release, "-");
    strv_extend(&argv, strv_list(&sources));
    AUTO_FD int fd = open(bootstrap->archive, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        error_errno(job_error(job), "cannot write %s", bootstrap->archive);
    else
        job_spawn(
            job,
            &(struct proc_spec){strv_list(&argv), strv_list(&env), .cwd = "/", .stdout_fd = fd},
            (struct job_capture){"mmdebstrap failed", NULL, &bootstrap->status, .log = true,
                                 .lines = USUAL_LOG_LINES});
}

/* mmdebstrap's last lines are about its own clearing up. The cause is in apt's or dpkg's first. */
static void explain_failure(struct job *job, struct bootstrap *bootstrap)
{
    if (!bootstrap->status)
        return;
    const char *log = buf_text(&job_info(job)->log);
    AUTO_STRV struct strv lines = strv_pieces(log, "\n");
    AUTO_BUF struct buf cause = {0};
    for (size_t i = 0, shown = 0; i < lines.count && shown < ERRORS_SHOWN; i++) {
        const char *line = lines.items[i];
        if (text_starts(line, "E: ") || text_starts(line, "dpkg: error") ||
            (!shown && i + 1 == lines.count)) {
            buf_printf(&cause, "\n  %.400s", line);
            shown++;
        }
    }
    const char *remedy = strstr(log, "does not have a Release file")
                             ? "The mirror lacks that release. Choose another with `base-image` in "
                               "config.yaml, as in `base-image: debian-12`."
                         : strstr(log, "E: Failed to fetch")
                             ? "Check the network, and apt's mirrors and proxy."
                             : error_remedy_for(log);
    error_set(job_error(job), remedy, "mmdebstrap could not install %s:%s",
              bootstrap->release->image, buf_text(&cause));
}

ROUTINE(debian_bootstrap_steps, struct bootstrap,
        .steps = {{NULL, read_settings},
                  {"Installing Debian", run_mmdebstrap},
                  {NULL, explain_failure}},
        .owns = {FIELD(archive), FIELD(release_targets), FIELD(all_targets), FIELD(settings)});

void debian_bootstrap(struct job *job, const struct debian_release *release, const char *archive)
{
    debian_bootstrap_steps(job, (struct bootstrap){release, mem_strdup(archive)});
}
