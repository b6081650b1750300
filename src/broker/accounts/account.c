#include "broker/accounts/account.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { FORMAT = 1, LONGEST_NAME = 63, LONGEST_VALUE = 16384 };

bool account_check_name(const char *name, struct error *error)
{
    bool valid = isalnum((unsigned char)*name) && strlen(name) <= LONGEST_NAME;
    for (const char *c = name; *c; c++)
        valid &= isascii(*c) && (isalnum((unsigned char)*c) || strchr("._-", *c));
    return valid || error_set(error, "Use letters, digits, dots, hyphens and underscores.",
                              "\"%.80s\" is not a valid account name", name);
}

bool account_check_value(const char *value, struct error *error)
{
    bool valid = strlen(value) <= LONGEST_VALUE;
    for (const char *c = value; *c; c++)
        valid &= *c >= ' ' && *c <= '~';
    return (valid && *value) ||
           error_set(error, "Give it as one line of printable ASCII.", "the value is %s",
                     *value ? "too long, or has a character that a header cannot carry" : "empty");
}

static char *index_path(const struct paths *paths)
{
    return mem_printf("%s/accounts/index.json", paths->data);
}

char *account_path(const struct paths *paths, const char *service, const char *name,
                   const json_t *account, const char *extension)
{
    const char *id = record_text(account, "kind") ? record_text(account, "id") : NULL;
    return mem_printf("%s/accounts/%s@%s%s%s.%s", paths->data, service, name, id ? "@" : "",
                      text_or(id, ""), extension);
}

json_t *account_read(const char *path)
{
    return record_load(path, FORMAT, NULL); /* the parser's own message could quote the secret */
}

bool account_write(const char *path, json_t *record, struct error *error)
{
    return record_save(path, FORMAT, record, error);
}

bool account_has_ended(const struct paths *paths, const char *service, const char *name,
                       const json_t *account)
{
    AUTO_FREE char *path = account_path(paths, service, name, account, ACCOUNT_ENDED);
    return file_exists(path);
}

int accounts_lock(const struct paths *paths, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/accounts", paths->data);
    if (!file_make_dirs(folder, 0700, error))
        return -1;
    AUTO_FD int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0 && TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0)
        return file_take(&lock);
    error_errno(error, "cannot lock %s", folder);
    return -1;
}

json_t *accounts_load(const struct paths *paths, struct error *error)
{
    AUTO_FREE char *path = index_path(paths);
    if (!file_exists(path))
        return json_object();
    json_auto_t *record = record_load(path, FORMAT, error);
    json_t *services = json_object_get(record, "services");
    if (record && !json_is_object(services))
        error_set(error, "Delete it, and add the accounts again.", "%s is damaged", path);
    return json_is_object(services) ? json_incref(services) : NULL;
}

const json_t *accounts_find(const json_t *index, const char *service, const char *pinned,
                            const char **name, struct error *error)
{
    const json_t *entry = json_object_get(index, service);
    const json_t *accounts = json_object_get(entry, "accounts");
    /* A template says `SERVICE: default` for whichever account that is. */
    bool usual = !pinned || (text_equal(pinned, "default") && !json_object_get(accounts, pinned));
    *name = usual ? record_text(entry, "default") : pinned;
    const json_t *account = json_object_get(accounts, *name);
    if (account)
        return account;
    AUTO_FREE char *remedy = mem_printf("On the host, run `coppice account add %s%s%s`.", service,
                                        usual ? "" : " --name ", usual ? "" : pinned);
    if (usual)
        error_set(error, remedy, "there is no default account for %s", service);
    else
        error_set(error, remedy, "there is no %s account named %s", service, pinned);
    return NULL;
}

json_t *account_values(const struct paths *paths, const char *service, const char *name,
                       const json_t *account, struct error *error)
{
    AUTO_FREE char *path = account_path(paths, service, name, account, ACCOUNT_SECRET);
    json_auto_t *record = account_read(path);
    json_t *values = json_object_get(record, "values");
    if (json_is_object(values))
        return json_incref(values);
    error_set(error, "Add it again with `coppice account add`.", "the %s account %s cannot be read",
              service, name);
    return NULL;
}

static bool store(const struct paths *paths, const struct account_change *change, json_t *index,
                  struct error *error)
{
    AUTO_FREE char *path =
        account_path(paths, change->service, change->name, change->facts, ACCOUNT_SECRET);
    json_auto_t *record = json_pack("{sO sO*}", "values", change->values, "grant", change->grant);
    if (!json_object_get(index, change->service))
        json_object_set_new(index, change->service,
                            json_pack("{ss s{}}", "default", change->name, "accounts"));
    json_t *entry = json_object_get(index, change->service);
    json_object_set(json_object_get(entry, "accounts"), change->name, change->facts);
    if (!record_text(entry, "default") && text_equal(change->name, "default"))
        json_object_set_new(entry, "default", json_string(change->name));
    return account_write(path, record, error);
}

/* No other account takes a removed default's place: branches must not drift onto it. */
static bool forget(const struct paths *paths, const char *service, const char *name, json_t *index,
                   struct error *error)
{
    json_t *entry = json_object_get(index, service);
    const json_t *account = json_object_get(json_object_get(entry, "accounts"), name);
    AUTO_FREE char *path = account_path(paths, service, name, account, ACCOUNT_SECRET);
    json_object_del(json_object_get(entry, "accounts"), name);
    if (text_equal(record_text(entry, "default"), name))
        json_object_del(entry, "default");
    if (!json_object_size(json_object_get(entry, "accounts")))
        json_object_del(index, service);
    return file_remove_tree(path, error);
}

/* Deletes the files of earlier accounts of that name. */
static void sweep(const struct paths *paths, const char *service, const char *name,
                  const json_t *index)
{
    const json_t *account =
        json_object_get(json_object_get(json_object_get(index, service), "accounts"), name);
    AUTO_FREE char *folder = mem_printf("%s/accounts", paths->data);
    AUTO_FREE char *kept = account ? account_path(paths, service, name, account, "") : NULL;
    AUTO_FREE char *plain = account_path(paths, service, name, NULL, ACCOUNT_SECRET);
    AUTO_FREE char *with_id = mem_printf("%s/%s@%s@", folder, service, name);
    AUTO_STRV struct strv files = file_names(folder);
    EACH (file, files.items, files.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *file);
        if ((text_equal(path, plain) || text_starts(path, with_id)) &&
            !(kept && text_starts(path, kept)))
            unlink(path);
    }
}

bool account_change(const struct paths *paths, const struct account_change *change,
                    struct error *error)
{
    AUTO_FD int lock = account_check_name(change->name, error) ? accounts_lock(paths, error) : -1;
    if (lock < 0)
        return false;
    json_auto_t *index = accounts_load(paths, error);
    if (!index || (change->facts && !store(paths, change, index, error)))
        return false;
    json_t *entry = json_object_get(index, change->service);
    if (!json_object_get(json_object_get(entry, "accounts"), change->name))
        return error_set(error, "`coppice account list` shows the accounts.",
                         "there is no %s account named %s", change->service, change->name);
    if (change->make_default)
        json_object_set_new(entry, "default", json_string(change->name));
    if (change->remove && !forget(paths, change->service, change->name, index, error))
        return false;
    AUTO_FREE char *path = index_path(paths);
    json_auto_t *record = json_pack("{sO}", "services", index);
    if (!record_save(path, FORMAT, record, error))
        return false;
    sweep(paths, change->service, change->name, index);
    return true;
}
