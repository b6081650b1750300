#include "engine/local/vm/settings.h"

#include "base/config.h"
#include "base/text.h"

#include <sys/utsname.h>
#include <unistd.h>

#define OLD_VIRTIOFSD "/usr/lib/qemu/virtiofsd"

static bool read_keys(struct vm_settings *settings, const struct paths *paths, struct error *error)
{
    const struct yaml_node *vm;
    int accelerator = 0;
    const char *kernel = NULL;
    if (!config_read(paths, "vm", &vm, error) || !yaml_expect(vm, YAML_MAP, error) ||
        !yaml_read_choice(yaml_get(vm, "accel"), LIST("kvm", "tcg"), &accelerator, error) ||
        !yaml_read_text(yaml_get(vm, "kernel"), &kernel, error))
        return false;
    if (!yaml_only_keys(vm, LIST("accel", "kernel"), error))
        return false;
    if (kernel && kernel[0] != '/' && !text_starts(kernel, "~/"))
        return yaml_error(yaml_get(vm, "kernel"), error, NULL,
                          "the kernel's folder must start with \"/\" or \"~/\"");
    settings->emulated = accelerator == 1;
    settings->kernel_root = kernel && kernel[0] == '~'
                                ? mem_printf("%s%s", paths_home(), kernel + 1)
                                : mem_strdup(kernel);
    return true;
}

/* Only under /usr, which is all that their jails show them. */
static char *first_program(const char *const *paths)
{
    while (*paths && access(*paths, X_OK) < 0)
        paths++;
    return mem_strdup(*paths);
}

bool vm_settings_load(struct vm_settings *settings, const struct paths *paths, struct error *error)
{
    *settings = (struct vm_settings){0};
    struct utsname host;
    if (uname(&host) == 0 && !text_equal(host.machine, "x86_64"))
        return error_set(error, "Use an Incus host, with --host.",
                         "the embedded host runs virtual machines only on x86_64, not %s",
                         host.machine);
    if (!read_keys(settings, paths, error))
        return false;
    settings->qemu =
        first_program(LIST("/usr/local/bin/qemu-system-x86_64", "/usr/bin/qemu-system-x86_64"));
    settings->virtiofsd =
        first_program(LIST("/usr/local/libexec/virtiofsd", "/usr/libexec/virtiofsd",
                           "/usr/lib/virtiofsd", OLD_VIRTIOFSD));
    settings->old_virtiofsd = text_equal(settings->virtiofsd, OLD_VIRTIOFSD);
    if (!settings->qemu)
        return error_set(error,
                         "Run `sudo apt-get install --no-install-recommends qemu-system-x86 kmod`, "
                         "or your distribution's equivalent.",
                         "a virtual machine needs QEMU, which is not installed");
    return settings->virtiofsd ||
           error_set(error, "Install the package virtiofsd.",
                     "a virtual machine needs virtiofsd, which is not installed");
}

void vm_settings_free(struct vm_settings *settings)
{
    free(settings->kernel_root);
    free(settings->qemu);
    free(settings->virtiofsd);
}
