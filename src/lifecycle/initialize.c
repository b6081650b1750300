#include "lifecycle/initialize.h"

#include "base/record.h"
#include "link/run.h"
#include "template/devcontainer_reader.h"
#include "template/substitute.h"

/* Named to be read before the template's own environment. */
#define VARIABLES_FILE "/etc/profile.d/coppice-local.sh"

struct initialization {
    const struct definition *definition;
    const json_t *environment;
};

static void run_command(struct job *job, struct initialization *own)
{
    AUTO_STRV struct strv env = {0};
    EACH_MEMBER (name, value, (json_t *)own->environment)
        if (json_is_string(value))
            strv_printf(&env, "%s=%s", name, json_string_value(value));
    job_spawn(
        job,
        &(struct proc_spec){LIST("/bin/sh", "-c", own->definition->tpl.devcontainer.initialize),
                            strv_list(&env), .empty_env = env.count, .cwd = own->definition->root},
        (struct job_capture){"initializeCommand failed"});
}

ROUTINE(initialize_steps, struct initialization,
        .steps = {{"Running initializeCommand", run_command}});

void devcontainer_initialize(struct job *job, const struct recipe *recipe,
                             const json_t *environment)
{
    EACH (link, recipe->chain.items, recipe->chain.count)
        if ((*link)->tpl.devcontainer.initialize)
            initialize_steps(job, (struct initialization){*link, environment});
}

static struct strv variables_of(const struct recipe *recipe)
{
    struct strv names = {0};
    EACH (link, recipe->chain.items, recipe->chain.count)
        if ((*link)->attached.project)
            strv_extend(&names, strv_list(&(*link)->attached.project->local_names));
    return names;
}

bool devcontainer_takes_variables(const struct recipe *recipe)
{
    AUTO_STRV struct strv names = variables_of(recipe);
    return names.count;
}

void devcontainer_send_variables(struct job *job, struct branch *branch,
                                 const struct recipe *recipe, const json_t *environment)
{
    AUTO_STRV struct strv names = variables_of(recipe);
    AUTO_BUF struct buf script = {0};
    EACH (name, names.items, names.count) {
        const char *value = record_text(environment, *name);
        if (!value)
            continue;
        buf_printf(&script, "export " READER_LOCAL_PREFIX "%s=", *name);
        substitute_quote(&script, value);
        buf_add_char(&script, '\n');
    }
    if (script.length)
        link_run(job, branch->link, &(struct command){LIST("sh", "-c", "cat >" VARIABLES_FILE)},
                 (struct run_input){script.data, script.length},
                 (struct job_capture){"cannot give the branch your variables"});
}
