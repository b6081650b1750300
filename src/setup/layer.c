#include "setup/layer.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "builder/build_machine.h"
#include "builder/derived.h"
#include "builder/origin_oci.h"
#include "link/run.h"
#include "review/git.h"
#include "review/included.h"
#include "setup/rules.h"
#include "template/image.h"

enum { LABEL_LIMIT = 60 };

struct setup {
    struct branch *branch;
    const struct recipe *recipe;
    const struct checkout *checkout;
    const char *include;
    struct strv pathspecs;
    struct buf listing;  /* of those files, with their objects' ids */
    struct buf included; /* a digest of the ignored files that come along */
    struct branch *machine;
    struct error *failure;
    struct plan plan;
};

bool setup_has_image(const struct branch *branch, const struct recipe *recipe)
{
    EACH (link, recipe->chain.items, recipe->chain.count)
        if ((*link)->tpl.devcontainer.file ||
            (link == recipe->chain.items && origin_oci_is(branch->core->paths, *link)))
            return true;
    return false;
}

/* As in .gitignore: a name without a slash is at any depth, and a folder stands for all in it. */
static void add_pathspecs(struct strv *pathspecs, const struct strv *files)
{
    EACH (file, files->items, files->count) {
        const char *slash = strchr(*file, '/'), *name = *file + (text_starts(*file, "./") ? 2 : 0);
        name += strspn(name, "/");
        int length = (int)strlen(name) - text_ends(name, "/");
        const char *above = slash && slash[1] ? "" : "**/";
        strv_printf(pathspecs, ":(glob)%s%.*s", above, length, name);
        strv_printf(pathspecs, ":(glob)%s%.*s/**", above, length, name);
    }
}

static void add_scripts(struct strv *pathspecs, const char *command)
{
    AUTO_STRV struct strv words = strv_pieces(command, " \t\n'\";&|()<>");
    AUTO_STRV struct strv scripts = {0};
    EACH (word, words.items, words.count)
        EACH_OF (suffix, ".sh", ".bash", ".py", ".js", ".mjs")
            if (text_ends(*word, *suffix))
                strv_add(&scripts, basename(*word));
    add_pathspecs(pathspecs, &scripts);
}

static bool choose_files(struct setup *setup, struct error *error)
{
    const struct recipe *recipe = setup->recipe;
    bool wants_usual = setup_has_image(setup->branch, recipe);
    EACH (step, recipe->setup.items, recipe->setup.count) {
        add_pathspecs(&setup->pathspecs, &(*step)->files);
        if (!(*step)->files.count)
            add_scripts(&setup->pathspecs, (*step)->run);
        wants_usual |= !(*step)->files.count;
    }
    AUTO_SETUP_RULES struct setup_rules rules = {0};
    if (wants_usual && !setup_rules_load(&rules, setup->branch->core->paths, error))
        return false;
    EACH (rule, rules.items, rules.count)
        add_pathspecs(&setup->pathspecs, &rule->files);
    return true;
}

/* With the user's uncommitted work, if that comes along. */
static void list_files(struct job *job, struct setup *setup)
{
    const struct branch_repo *repo = setup->branch->repos;
    if (!choose_files(setup, job_error(job)))
        return;
    AUTO_FREE char *commit = checkout_first_commit(repo, setup->checkout);
    AUTO_STRV struct strv args =
        STRV_OF("diff-tree", "-r", "--no-renames", git_empty_tree(repo->base), commit, "--");
    strv_extend(&args, strv_list(&setup->pathspecs));
    git_in_store(job, setup->branch->core, repo, (struct git_call){strv_list(&args)},
                 (struct job_capture){"cannot list the files of the set-up", &setup->listing});
}

static void list_included(struct job *job, struct setup *setup)
{
    included_digest(job, setup->branch->core, setup->branch->repos, setup->include,
                    &setup->included);
}

static void add_step(struct setup *setup, const char *label, const char *verb, const char *number)
{
    size_t length = MIN(strcspn(label, "\n"), text_clip(label, LABEL_LIMIT));
    ARRAY_PUSH(setup->plan.steps.items, setup->plan.steps.count) =
        (struct plan_step){.label = mem_strndup(label, length),
                           .argv = STRV_OF("bash", SETUP_SCRIPT, verb, number),
                           .as_user = true};
}

static void send_checkout(struct job *job, struct setup *setup)
{
    const struct recipe *recipe = setup->recipe;
    const struct branch_repo *repo = setup->branch->repos;
    const char *script = asset_text("src/setup/setup.sh");
    AUTO_STRV struct strv argv =
        STRV_OF("bash", "-c", script, "setup.sh", "install", script, repo->path);
    strv_printf(&argv, "%zu", recipe->setup.count);
    EACH (step, recipe->setup.items, recipe->setup.count)
        strv_add(&argv, (*step)->run);
    strv_extend(&argv, strv_list(&setup->pathspecs));
    link_run(job, setup->machine->link, &(struct command){strv_list(&argv)}, (struct run_input){0},
             (struct job_capture){"cannot prepare the set-up"});
    mem_replace(&setup->machine->workdir, repo->path);
    checkout_send(job, setup->machine, repo, setup->checkout);
}

static void send_included(struct job *job, struct setup *setup)
{
    included_send(job, setup->machine, setup->branch->repos, setup->include);
}

static void begin(struct job *job, struct setup *setup)
{
    link_run(job, setup->machine->link,
             &(struct command){LIST("bash", SETUP_SCRIPT, "begin"), .user = GUEST_USER},
             (struct run_input){0}, (struct job_capture){"cannot prepare the set-up"});
}

static void run_steps(struct job *job, struct setup *setup)
{
    const struct recipe *recipe = setup->recipe;
    if (setup_has_image(setup->branch, recipe))
        add_step(setup, "The image's own set-up", "run", "0");
    for (size_t i = 0; i < recipe->setup.count; i++) {
        AUTO_FREE char *number = mem_printf("%zu", i + 1);
        add_step(setup, recipe->setup.items[i]->run, "run", number);
    }
    add_step(setup, "Keeping the result", "finish", NULL);
    build_machine_run(job, setup->machine, &setup->plan, setup->failure);
}

static void advise(struct job *job UNUSED, struct setup *setup)
{
    struct error *failure = setup->failure;
    AUTO_FREE char *remedy = mem_printf("%s%s--no-setup makes a branch without the set-up.",
                                        text_or(failure->remedy, ""), failure->remedy ? " " : "");
    if (failure->message)
        mem_replace(&failure->remedy, remedy);
}

SUBROUTINE(fill_steps, struct setup,
           .steps = {{"Setting the project up", send_checkout},
                     {NULL, send_included},
                     {NULL, begin},
                     {NULL, run_steps},
                     {NULL, advise}});

static void fill(struct job *job, struct branch *machine, void *user, struct error *failure)
{
    struct setup *setup = user;
    setup->machine = machine;
    setup->failure = failure;
    fill_steps(job, setup);
}

static void use_layer(struct job *job, struct setup *setup)
{
    const char *checkout = setup->branch->repos->checkout;
    AUTO_BUF struct buf key = {0};
    digest_add_text(&key, checkout);
    digest_add_text(&key, setup->checkout->shape);
    digest_add_text(&key, buf_text(&setup->listing));
    digest_add_text(&key, buf_text(&setup->included));
    EACH (step, setup->recipe->setup.items, setup->recipe->setup.count)
        digest_add_text(&key, (*step)->run);
    EACH (pathspec, setup->pathspecs.items, setup->pathspecs.count)
        digest_add_text(&key, *pathspec);
    derived_use(job, setup->branch, setup->recipe,
                (struct derived_layer){"setup", key.data, checkout, fill, setup});
}

static void free_setup(struct setup *setup)
{
    plan_free(&setup->plan);
}

ROUTINE(setup_layer_steps, struct setup,
        .steps = {{NULL, list_files}, {NULL, list_included}, {NULL, use_layer}},
        .owns = {FIELD(pathspecs), FIELD(listing), FIELD(included)}, .free_state = free_setup);

/* A saved branch has been set up, and has its own files on top of that. */
static bool is_due(const struct branch *branch, const struct recipe *recipe)
{
    bool due = setup_has_image(branch, recipe);
    if (!due && !recipe->setup.count)
        return false;
    EACH (link, recipe->chain.items, recipe->chain.count) {
        AUTO_IMAGE_RECORD struct image_record record = {0};
        image_find(platform_of(branch), recipe, *link, &record);
        due = (due && !record.saved) || (*link)->tpl.setup.count;
    }
    return due;
}

void setup_layer_use(struct job *job, struct branch *branch, const struct recipe *recipe,
                     const struct checkout *checkout, const char *include)
{
    if (branch->repo_count && is_due(branch, recipe))
        setup_layer_steps(job, (struct setup){branch, recipe, checkout, include});
}
