#include "builder/extra_packages.h"

#include "base/asset.h"
#include "base/text.h"
#include "builder/build_machine.h"
#include "builder/derived.h"
#include "link/run.h"

#define PACKAGES_SH "sh", "-c", asset_text("src/builder/packages.sh"), "packages.sh"

struct extras {
    struct branch *machine;
    const struct packages *packages;
    struct error *failure;
    struct buf family;
    struct plan plan;
};

static void find_family(struct job *job, struct extras *extras)
{
    link_run(job, extras->machine->link, &(struct command){LIST(PACKAGES_SH, "family")},
             (struct run_input){0},
             (struct job_capture){"cannot install your packages", &extras->family});
}

static void install(struct job *job, struct extras *extras)
{
    AUTO_STRV struct strv names = {0};
    definition_packages(extras->packages,
                        text_starts(buf_text(&extras->family), "dnf") ? FAMILY_DNF : FAMILY_APT,
                        &names);
    struct plan *plan = &extras->plan;
    ARRAY_PUSH(plan->steps.items, plan->steps.count) = (struct plan_step){
        .label = mem_strdup("Looking for your packages"), .argv = STRV_OF(PACKAGES_SH, "refresh")};
    struct plan_step *step = &ARRAY_PUSH(plan->steps.items, plan->steps.count);
    *step = (struct plan_step){.label = mem_strdup("Installing your packages"),
                               .argv = STRV_OF(PACKAGES_SH, "install")};
    strv_extend(&step->argv, strv_list(&names));
    if (names.count)
        build_machine_run(job, extras->machine, plan, extras->failure);
}

static void advise(struct job *job UNUSED, struct extras *extras)
{
    if (extras->failure->message && !extras->failure->remedy)
        extras->failure->remedy = mem_strdup("They are under `personal` in config.yaml.");
}

static void free_extras(struct extras *extras)
{
    plan_free(&extras->plan);
}

ROUTINE(extras_steps, struct extras,
        .steps = {{NULL, find_family}, {NULL, install}, {NULL, advise}}, .owns = {FIELD(family)},
        .free_state = free_extras);

static void fill(struct job *job, struct branch *machine, void *packages, struct error *failure)
{
    extras_steps(job, (struct extras){machine, packages, failure});
}

void extra_packages_use(struct job *job, struct branch *branch, const struct recipe *recipe,
                        const struct packages *packages)
{
    AUTO_BUF struct buf key = {0};
    EACH_OF (family, "", "apt", "dnf") {
        const struct strv *names = !**family         ? &packages->any
                                   : **family == 'a' ? &packages->apt
                                                     : &packages->dnf;
        AUTO_STRV struct strv sorted = strv_copy(strv_list(names));
        strv_sort(&sorted, 0);
        EACH (name, sorted.items, sorted.count)
            buf_printf(&key, "%s:%s ", *family, *name);
    }
    if (key.length)
        derived_use(
            job, branch, recipe,
            (struct derived_layer){"packages", key.data, "packages", fill, (void *)packages});
}
