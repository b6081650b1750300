#include "builder/download.h"

#include "base/config.h"
#include "base/file.h"
#include "base/text.h"
#include "broker/policy/settings.h"
#include "template/definition.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CA_LIMIT = 16 << 20, MOST_TRIES = 4, KEPT_SECONDS = 30 * 24 * 3600 };
enum { CURL_PARTIAL = 18, CURL_HTTP_ERROR = 22, CURL_NO_RANGES = 33, CURL_RESET = 56 };

struct download {
    const struct paths *paths;
    char *source, *sha256;
    char **file;
    struct error *problem;
    char *path;
    char *part; /* where it grows; NULL for a host file */
    int lock;
    unsigned tries;
    bool resumed, arrived;
    struct buf sum;

    struct job *job; /* while curl runs */
    struct job_wait *wait;
    struct proc *curl;
    int status;
    struct error failure;
};

static void free_download(struct download *download)
{
    free(download->source);
    free(download->sha256);
    free(download->path);
    free(download->part);
    file_close(&download->lock);
    buf_free(&download->sum);
    error_clear(&download->failure);
}

static void give_up(struct job *job, struct download *download)
{
    error_copy(download->problem ? download->problem : job_error(job), &download->failure);
    if (download->problem)
        job_return(job);
}

/* ctime records the last use, because mtime is the server's. */
static void drop_unused(const char *folder)
{
    AUTO_STRV struct strv names = file_names(folder);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *name);
        struct stat status;
        if (stat(path, &status) == 0 && time(NULL) - status.st_ctime > KEPT_SECONDS)
            unlink(path);
    }
}

static void locate(struct job *job, struct download *download)
{
    const char *source = download->source;
    if (!definition_is_url(source)) {
        download->path = mem_strdup(source + (text_starts(source, "file://") ? 7 : 0));
        if (access(download->path, R_OK) < 0) {
            error_errno(&download->failure, "cannot read %s", download->path);
            give_up(job, download);
        }
        return;
    }
    AUTO_FREE char *folder = mem_printf("%s/downloads", download->paths->cache);
    download->path = download->sha256
                         ? mem_printf("%s/%s", folder, download->sha256)
                         : mem_printf("%s/url-%s", folder, digest_of(source, strlen(source)).hex);
    download->part = mem_printf("%s.part", download->path);
    chmod(download->path, 0400);
    drop_unused(folder);
    if (!file_make_dirs(folder, 0700, job_error(job)))
        return;
    download->lock = open(download->part, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (download->lock < 0 || flock(download->lock, LOCK_EX | LOCK_NB) < 0) {
        /* Another build is fetching it. */
        free(download->part);
        download->part =
            mem_printf("%s/scratch/%d.part", download->paths->cache, job_info(job)->id);
    }
}

static void hash(struct job *job, struct download *download, const char *path)
{
    buf_truncate(&download->sum, 0);
    if (download->sha256 && file_exists(path))
        job_spawn(job, &(struct proc_spec){LIST("sha256sum", "--zero", "--", path)},
                  (struct job_capture){"cannot compute a checksum", &download->sum});
}

static bool matches(struct download *download)
{
    if (!download->sha256 || text_starts(buf_text(&download->sum), download->sha256))
        return true;
    error_clear(&download->failure);
    return error_set(&download->failure, "If the new file is to be trusted, update the checksum.",
                     "the checksum of %s is %.64s, not %s", download->source,
                     buf_text(&download->sum), download->sha256);
}

static void hash_existing(struct job *job, struct download *download)
{
    hash(job, download, download->path);
}

static void hand_over(struct job *job, struct download *download)
{
    mem_replace(download->file, download->path);
    if (download->part)
        unlink(download->part);
    job_return(job);
}

static void use_existing(struct job *job, struct download *download)
{
    if (matches(download) && (download->sha256 || !download->part))
        hand_over(job, download);
    else if (!download->part)
        give_up(job, download);
}

/* curl's bar ends in "42.0%". */
static void on_curl_output(void *user, const char *bytes, size_t length)
{
    struct download *download = user;
    AUTO_FREE char *text = mem_strndup(bytes, length);
    const char *end = strrchr(text, '%');
    if (end && end - text >= 5)
        job_progress(download->job, strtod(end - 5, NULL) / 100);
}

static void on_curl_done(void *user, struct proc_result *result)
{
    struct download *download = user;
    const char *said = strstr(buf_text(&result->err), "curl: ");
    if (said)
        buf_drop_front(&result->err, said - result->err.data);
    AUTO_FREE char *what = mem_printf("cannot download %s", download->source);
    error_clear(&download->failure);
    download->status = result->status;
    if (result->status)
        proc_error(result, what, &download->failure);
    job_wait_done(download->wait, NULL);
}

static void stop_curl(void *user)
{
    proc_stop(((struct download *)user)->curl);
}

/* Downloads follow the broker's `resolve` and `extra-ca` settings. */
static bool add_routes(const struct paths *paths, struct strv *argv, struct error *error)
{
    const struct yaml_node *broker;
    if (!config_read(paths, "broker", &broker, error))
        return false;
    const struct yaml_node *routes = yaml_get(broker, "resolve");
    for (size_t i = 0; routes && routes->kind == YAML_MAP && i < routes->count; i++) {
        if (routes->items[i]->kind != YAML_SCALAR)
            continue;
        strv_add(argv, "--connect-to");
        strv_printf(argv, "%s:%s", routes->keys[i]->text, routes->items[i]->text);
    }
    AUTO_STRV struct strv files = {0};
    AUTO_BUF struct buf bundle = {0}; /* curl takes one file */
    AUTO_FREE char *path = mem_printf("%s/extra-ca.pem", paths->run);
    bool ok = settings_read_extra_ca(&files, yaml_get(broker, "extra-ca"), paths, error);
    EACH (file, files.items, files.count) {
        ok = ok && file_read(*file, CA_LIMIT, &bundle, error);
        buf_add_char(&bundle, '\n');
    }
    if (files.count)
        STRV_ADD(argv, "--cacert", path, "--capath", "/etc/ssl/certs");
    return ok && (!files.count || file_put(path, bundle.data, bundle.length, 0600, error));
}

/* Only a checksum can tell that the rest belongs to the same file, so only then is it resumed. */
static void start_curl(struct job *job, struct download *download)
{
    static const struct proc_events events = {on_curl_output, on_curl_done};
    AUTO_STRV struct strv argv =
        STRV_OF("curl", "--disable", "--fail", "--location", "--globoff", "--progress-bar",
                "--proto", "=http,https", "--proto-redir", "=http,https", "--connect-timeout", "30",
                "--speed-limit", "1", "--speed-time", "60", "--remote-time", "--output",
                download->part, "--url", download->source);
    if (!add_routes(download->paths, &argv, job_error(job)))
        return;
    struct stat status;
    download->resumed = download->sha256 && stat(download->part, &status) == 0 && status.st_size;
    if (download->resumed)
        STRV_ADD(&argv, "--continue-at", "-");
    else if (truncate(download->part, 0) == 0 && !download->sha256 && file_exists(download->path))
        STRV_ADD(&argv, "--time-cond", download->path);
    download->job = job;
    download->wait = job_wait(job, stop_curl, download);
    download->curl =
        proc_start(job_loop(job), &(struct proc_spec){strv_list(&argv)}, &events, download);
}

/* Whether another try may do better. What was resumed may have been the trouble. */
static bool may_retry(struct download *download)
{
    bool broke_off = download->status == CURL_PARTIAL || download->status == CURL_RESET;
    bool spoilt = !download->status || download->status == CURL_NO_RANGES ||
                  download->status == CURL_HTTP_ERROR;
    if (spoilt && truncate(download->part, 0) < 0)
        return false;
    return download->tries < MOST_TRIES && (broke_off || (spoilt && download->resumed));
}

static void keep(struct job *job, struct download *download)
{
    struct stat status;
    bool unchanged = !download->sha256 && file_exists(download->path) &&
                     (stat(download->part, &status) < 0 || !status.st_size);
    if (!unchanged &&
        (chmod(download->part, 0400) < 0 || rename(download->part, download->path) < 0))
        error_errno(job_error(job), "cannot keep %s", download->source);
    else
        hand_over(job, download);
}

/* Repeats as a step: run curl, hash the result, then keep it or retry. */
static void transfer(struct job *job, struct download *download)
{
    if (download->tries && !download->status && !download->arrived) {
        download->arrived = true;
        hash(job, download, download->part);
        job_repeat(job);
    } else if (download->arrived && matches(download)) {
        keep(job, download);
    } else if (!download->tries || may_retry(download)) {
        download->tries++;
        download->arrived = false;
        start_curl(job, download);
        job_repeat(job);
    } else if (!download->sha256 && file_exists(download->path)) {
        job_note(job, "using an earlier copy: %s", download->failure.message);
        hand_over(job, download);
    } else {
        give_up(job, download);
    }
}

ROUTINE(download_fetch_steps, struct download,
        .steps = {{NULL, locate}, {NULL, hash_existing}, {NULL, use_existing}, {NULL, transfer}},
        .free_state = free_download);

void download_fetch(struct job *job, const struct paths *paths, const char *source,
                    const char *sha256, char **file, struct error *problem)
{
    download_fetch_steps(job, (struct download){paths, mem_strdup(source), mem_strdup(sha256), file,
                                                problem, .lock = -1});
}
