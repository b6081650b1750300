#include "guest/personal.h"

#include "base/file.h"
#include "guest/provision.h"
#include "guest/user.h"
#include "link/personal_categories.h"
#include "link/personal_order.h"
#include "link/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its name makes it the first of the profile's scripts, so that a template's variables win. */
#define PROFILE "/etc/profile.d/00-coppice-personal.sh"

enum { MOST_ORDERS = 256 << 20, MOST_BYTES = 4 << 20 };

struct session {
    struct user user;
    struct buf profile, answers;
    struct error error;
};

static bool make_parent(const char *path, struct error *error)
{
    AUTO_FREE char *folder = mem_strndup(path, basename(path) - path);
    return !*folder || file_make_dirs(folder, 0755, error);
}

static bool add_missing(const char *folder, const struct order *order, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder, order->name);
    return file_exists(path) ||
           (make_parent(path, error) && file_put(path, order->data, order->length, 0644, error));
}

/* Node and Java take the zone's name from the link. */
static bool set_zone(struct session *session, const struct order *order)
{
    unlink("/etc/localtime");
    unlink("/etc/timezone");
    if (!*order->name)
        return file_put("/etc/localtime", order->data, order->length, 0644, &session->error);
    AUTO_FREE char *path = mem_printf(ZONES "/%s", order->name);
    AUTO_FREE char *line = mem_printf("%s\n", order->name);
    provision_file("/etc/timezone", line);
    return add_missing(ZONES, order, &session->error) &&
           (symlink(path, "/etc/localtime") == 0 ||
            error_errno(&session->error, "cannot create /etc/localtime"));
}

static bool add_locale(struct session *session, const struct order *order)
{
    return add_missing(LOCALES, order, &session->error);
}

static bool copy_locale(struct session *session, const struct order *order)
{
    AUTO_BUF struct buf data = {0};
    return !order_read_place(order->data, LOCALES, GUEST_HOST_LOCALES, &data) ||
           add_locale(session, &(struct order){"locale", order->name, data.data, data.length});
}

/* Panes speak only UTF-8. In a static program nl_langinfo_l() ignores its locale. */
static bool locale_works(int mask, const char *name)
{
    locale_t locale = newlocale(mask, name, NULL);
    if (!locale)
        return false;
    freelocale(locale);
    return !(mask & LC_CTYPE_MASK) ||
           (setlocale(LC_CTYPE, name) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0);
}

static bool set_variable(struct session *session, const struct order *order)
{
    int mask = strcmp(order->name, "LANG") == 0 ? LC_ALL_MASK : 0;
    for (size_t i = 0; i < COUNT(locale_categories); i++)
        if (locale_categories[i] && strcmp(order->name, locale_categories[i]) == 0)
            mask = 1 << i;
    AUTO_FREE char *entry = mem_printf("%s=%s", order->name, order->data);
    if (!mask || locale_works(mask, order->data))
        provision_add_export(&session->profile, entry);
    return true;
}

/* Without any of its files zsh would begin with a questionnaire. */
static void quiet_zsh(const struct user *user)
{
    AUTO_FD int home = open(user->home, O_PATH | O_CLOEXEC);
    EACH_OF (name, ".zshenv", ".zprofile", ".zlogin")
        if (faccessat(home, *name, F_OK, 0) == 0)
            return;
    AUTO_FD int fd = openat(home, ".zshrc", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd >= 0 && fchown(fd, user->uid, user->gid) < 0)
        unlinkat(home, ".zshrc", 0);
}

static bool set_shell(struct session *session, const struct order *order)
{
    AUTO_BUF struct buf text = {0};
    file_read("/etc/shells", MOST_BYTES, &text, NULL);
    AUTO_STRV struct strv shells = strv_pieces(buf_text(&text), "\n");
    EACH (shell, shells.items, shells.count) {
        if (**shell != '/' || strcmp(basename(*shell), order->name) != 0 || !file_exists(*shell))
            continue;
        if (strcmp(order->name, "zsh") == 0)
            quiet_zsh(&session->user);
        return user_set_shell(&session->user, *shell, &session->error);
    }
    order_add(&session->answers, "lacks", "shell", NULL, 0);
    return true;
}

static bool check_zones(struct session *session, const struct order *order UNUSED)
{
    if (!file_exists(ZONES "/zone.tab") && !file_exists(GUEST_HOST_ZONES "/zone.tab"))
        order_add(&session->answers, "lacks", "zones", NULL, 0);
    return true;
}

static bool read_file(struct session *session, const struct order *order)
{
    AUTO_BUF struct buf text = {0};
    if (file_read(order->name, MOST_BYTES, &text, NULL))
        order_add(&session->answers, "file", order->name, text.data, text.length);
    return true;
}

static bool is_mounted(const char *path)
{
    AUTO_BUF struct buf mounts = {0};
    file_read("/proc/mounts", MOST_BYTES, &mounts, NULL);
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *field = mem_printf(" " GUEST_HOME "/%.*s ", (int)(end - path), path);
        if (strstr(buf_text(&mounts), field))
            return true;
    }
    return false;
}

static bool write_file(struct session *session, const struct order *order)
{
    if (is_mounted(order->name))
        return true;
    unlink(order->name); /* renaming over a file makes ext4 write the new one out first */
    return make_parent(order->name, &session->error) &&
           file_put(order->name, order->data, order->length, 0600, &session->error);
}

static bool find(struct session *session, const struct order *order)
{
    AUTO_FREE char *program = strchr(order->name, '/') ? NULL : file_find_program(order->name);
    bool found = program || (strchr(order->name, '/') && file_exists(order->name));
    EACH_OF (folder, ".local/bin", "bin", ".cargo/bin", "go/bin") {
        AUTO_FREE char *path = mem_printf("%s/%s", *folder, order->name);
        found |= file_exists(path);
    }
    if (found)
        order_add(&session->answers, "found", order->name, NULL, 0);
    return true;
}

static const struct {
    const char *name;
    bool (*run)(struct session *session, const struct order *order);
    bool as_user;
} verbs[] = {
    {"zone", set_zone},         {"locale", add_locale},      {"locale-at", copy_locale},
    {"variable", set_variable}, {"shell", set_shell},        {"zones", check_zones},
    {"read", read_file, true},  {"write", write_file, true}, {"find", find, true},
};

static bool run_all(struct session *session, const struct buf *orders, bool as_user)
{
    struct order order;
    for (size_t at = 0; order_next(orders, &at, &order);)
        EACH (verb, verbs, COUNT(verbs))
            if (verb->as_user == as_user && strcmp(verb->name, order.verb) == 0 &&
                !verb->run(session, &order))
                return false;
    return true;
}

int personal_main(void)
{
    umask(022);
    AUTO_BUF struct buf orders = {0};
    struct session session = {0};
    bool ok = (file_read_fd(STDIN_FILENO, MOST_ORDERS, &orders) ||
               error_errno(&session.error, "cannot read the orders")) &&
              (user_find(GUEST_USER, &session.user) ||
               error_set(&session.error, NULL, "the branch has no user " GUEST_USER)) &&
              run_all(&session, &orders, false);
    if (session.profile.length)
        provision_file(PROFILE, session.profile.data);
    ok = ok && user_become(&session.user, &session.error) &&
         (chdir(GUEST_HOME) == 0 || error_errno(&session.error, "cannot enter " GUEST_HOME)) &&
         run_all(&session, &orders, true);
    if (!ok)
        fprintf(stderr, "%s\n", session.error.message);
    ok = ok && file_write_fd(STDOUT_FILENO, session.answers.data, session.answers.length);
    user_free(&session.user);
    buf_free(&session.profile);
    buf_free(&session.answers);
    error_clear(&session.error);
    return !ok;
}
