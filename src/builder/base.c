#include "builder/base.h"

#include "base/asset.h"
#include "base/file.h"
#include "link/run.h"

/* Certificates alone: a key that shares their file stays on the host. */
static void add_certificates(const char *path, struct buf *out)
{
    static const char begin[] = "-----BEGIN CERTIFICATE-----", end[] = "-----END CERTIFICATE-----";
    AUTO_BUF struct buf text = {0};
    file_read(path, 4 << 20, &text, NULL);
    const char *next = buf_text(&text);
    for (const char *first; (first = strstr(next, begin)) && (next = strstr(first, end));)
        buf_printf(out, "%.*s%s\n", (int)(next - first), first, end);
}

static void add_folder(const char *folder, int depth, struct buf *out)
{
    AUTO_STRV struct strv names = file_names(folder);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *name);
        add_certificates(path, out);
        if (depth)
            add_folder(path, depth - 1, out);
    }
}

void base_prepare(struct job *job, struct branch *machine)
{
    static const char *const anchors[] = {"/usr/local/share/ca-certificates",
                                          "/etc/pki/ca-trust/source/anchors",
                                          "/etc/ca-certificates/trust-source/anchors"};
    AUTO_BUF struct buf certificates = {0};
    for (size_t i = 0; i < COUNT(anchors); i++)
        add_folder(anchors[i], 2, &certificates);
    link_run(job, machine->link,
             &(struct command){LIST("sh", "-c", asset_text("src/builder/base.sh"), "base",
                                    machine->vm ? "vm" : "container")},
             (struct run_input){certificates.data, certificates.length},
             (struct job_capture){"cannot prepare the base system", .log = true});
}
