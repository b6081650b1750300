#include "builder/base.h"

#include "base/asset.h"
#include "base/file.h"
#include "broker/egress.h"
#include "broker/policy/preset.h"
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

void base_adopt_image(struct job *job, struct branch *machine, bool last)
{
    link_run(job, machine->link,
             &(struct command){LIST("sh", "-c", asset_text("src/builder/base_image.sh"),
                                    "base_image.sh", last ? "last" : "first")},
             (struct run_input){0}, (struct job_capture){"cannot prepare the image", .log = true});
}

void base_allow_distributions(json_t *rules)
{
    EACH_OF (rule, "GET,HEAD *.debian.org", "GET,HEAD *.ubuntu.com",
             "GET,HEAD dl.fedoraproject.org")
        preset_add_rule(rules, *rule);
}

bool base_keep_distributions(struct branch *machine, struct error *error)
{
    const struct egress *egress = egress_settings(machine);
    AUTO_STRUCT(template_rules) stored = {0};
    base_allow_distributions(egress->declared);
    if (egress->learns) /* the very sources, from the machine */
        return true;
    if (!egress_load_template(machine->core, egress->template, &stored, error))
        return false;
    base_allow_distributions(egress_list(&stored.sources));
    return egress_save_template(machine->core, egress->template, &stored, error);
}
