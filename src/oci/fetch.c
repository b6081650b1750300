#include "oci/fetch.h"

#include "base/file.h"
#include "base/text.h"
#include "oci/name.h"

#include <fcntl.h>

struct fetch {
    char *name, *archive, *what;
};

static void copy(struct job *job, struct fetch *fetch)
{
    AUTO_OCI_NAME struct oci_name name = {0};
    if (!oci_name_parse(&name, fetch->name, job_error(job)))
        return;
    AUTO_FREE char *skopeo = file_find_program("skopeo");
    if (!skopeo) {
        error_set(job_error(job), "Install the package skopeo.",
                  "cannot fetch %s: skopeo is not installed", fetch->name);
        return;
    }
    AUTO_FD int fd = open(fetch->archive, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_errno(job_error(job), "cannot write %s", fetch->archive);
        return;
    }
    AUTO_FREE char *full = oci_name_full(&name), *tag = oci_name_of_copy(&name);
    AUTO_STRV struct strv argv = STRV_OF(skopeo, "copy", "--remove-signatures");
    /* As in Docker, a registry on this machine needs no certificate. */
    if (oci_name_is_loopback(&name))
        strv_add(&argv, "--src-tls-verify=false");
    strv_printf(&argv, "docker://%s", full);
    strv_printf(&argv, "docker-archive:/dev/fd/3:%s", tag);
    fetch->what = mem_printf("cannot fetch %s", fetch->name);
    job_label(job, "Fetching %s", fetch->name);
    job_spawn(job, &(struct proc_spec){strv_list(&argv), .fd3 = fd},
              (struct job_capture){fetch->what, .log = true});
}

ROUTINE(oci_fetch_steps, struct fetch, .steps = {{NULL, copy}},
        .owns = {FIELD(name), FIELD(archive), FIELD(what)});

void oci_fetch(struct job *job, const char *name, const char *archive)
{
    oci_fetch_steps(job, (struct fetch){mem_strdup(name), mem_strdup(archive)});
}
