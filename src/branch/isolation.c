#include "branch/isolation.h"

#include "base/display.h"

const struct setting grants_setting = {"grants", machine_grants_codec, SETTING_INHERITED};

const struct machine_grants *isolation_grants(const struct branch *branch)
{
    return setting_get(branch, &grants_setting);
}

struct isolation isolation_of(const struct branch *branch)
{
    const struct machine_grants *grants = isolation_grants(branch);
    return (struct isolation){branch->vm, grants->wayland, grants->kvm};
}

static bool check(const struct branch *branch, struct isolation wanted, struct error *error)
{
    if (!wanted.gui && !wanted.kvm)
        return true;
    const char *what = wanted.gui ? "the display" : "/dev/kvm";
    const char *option = wanted.gui ? "gui" : "kvm";
    AUTO_FREE char *remedy =
        mem_printf("Leave --%s out, or give --no-%s if its template asks for it.", option, option);
    if (wanted.vm)
        return error_set(error, remedy, "a virtual machine cannot be given %s", what);
    return branch->engine->can.grants ||
           error_set(error, remedy, "only a branch on the host \"local\" can be given %s", what);
}

bool isolation_choose(struct branch *branch, const struct create_request *args,
                      struct isolation usual, struct error *error)
{
    /* Asking for a VM drops the grants of the template, which only a container can have. */
    struct isolation wanted = {usual.vm || args->vm,
                               args->gui.known ? args->gui.value : usual.gui && !args->vm,
                               args->kvm.known ? args->kvm.value : usual.kvm && !args->vm};
    if (!check(branch, wanted, error))
        return false;
    json_auto_t *display = !wanted.gui     ? NULL
                           : args->display ? json_incref(args->display)
                                           : display_find();
    branch->vm = wanted.vm;
    setting_clear(branch, &grants_setting);
    struct machine_grants *grants = setting_get(branch, &grants_setting);
    *grants = machine_grants_read(display);
    grants->kvm = wanted.kvm;
    return !wanted.gui || grants->wayland ||
           error_set(error,
                     "Run this in a Wayland session, with WAYLAND_DISPLAY and "
                     "XDG_RUNTIME_DIR set; or give --no-gui.",
                     "there is no Wayland display to give to %s", branch->name);
}

void isolation_warn(struct job *job, const struct branch *branch)
{
    const struct machine_grants *grants = isolation_grants(branch);
    if (grants->wayland)
        job_note(job,
                 "%s has your display and graphics card. It can open windows that imitate others "
                 "and read what you copy; some compositors let it record the screen and type.",
                 branch->name);
    if (grants->pipewire)
        job_note(job, "%s has PipeWire. It can record your microphone, camera and sound.",
                 branch->name);
    if (grants->kvm)
        job_note(job, "%s has /dev/kvm, which is more of the host's kernel to attack.",
                 branch->name);
}

const char *isolation_stop_reason(const struct branch *branch)
{
    struct engine *engine = branch->engine;
    bool stopped = !branch_is_running(branch) || branch->bare;
    return stopped ? engine->ops->stop_reason(engine, branch->id) : NULL;
}
