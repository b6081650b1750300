#include "review/git.h"

#include "base/file.h"

static void run(struct job *job, struct strv *argv, struct strv *env, struct git_call call,
                struct job_capture capture)
{
    STRV_ADD(argv, "-c", "gc.auto=0", "-c", "maintenance.auto=false");
    strv_extend(argv, call.args);
    STRV_ADD(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0");
    strv_extend(env, call.env);
    job_spawn(job,
              &(struct proc_spec){.argv = strv_list(argv),
                                  .env = strv_list(env),
                                  .input = call.input,
                                  .input_length = call.input ? strlen(call.input) : 0,
                                  .stdout_fd = call.stdout_fd,
                                  .fd3 = call.fd3},
              capture);
}

void git_in_checkout(struct job *job, const char *checkout, struct git_call call,
                     struct job_capture capture)
{
    AUTO_STRV struct strv argv = {0};
    AUTO_STRV struct strv env = {0};
    STRV_ADD(&argv, "git", "-C", checkout);
    run(job, &argv, &env, call, capture);
}

void git_in_store(struct job *job, const struct core *core, const struct branch_repo *repo,
                  struct git_call call, struct job_capture capture)
{
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_STRV struct strv argv = {0};
    AUTO_STRV struct strv env = {0};
    STRV_ADD(&argv, "git", "--git-dir", store);
    STRV_ADD(&env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_ATTR_NOSYSTEM=1");
    run(job, &argv, &env, call, capture);
}

char *git_store_path(const struct core *core, const struct branch_repo *repo)
{
    return mem_printf("%s/repos/%s", core->paths->data, repo->store);
}

/* Written here, not by `git init`, so that branches made at once cannot race for it. */
bool git_make_store(const struct core *core, const struct branch_repo *repo,
                    const char *object_format, struct error *error)
{
    static const char head[] = "ref: refs/heads/unused\n";
    AUTO_FREE char *store = git_store_path(core, repo);
    AUTO_FREE char *head_path = mem_printf("%s/HEAD", store);
    if (file_exists(head_path))
        return true;
    AUTO_FREE char *objects = mem_printf("%s/objects/pack", store);
    AUTO_FREE char *refs = mem_printf("%s/refs", store);
    AUTO_FREE char *config_path = mem_printf("%s/config", store);
    AUTO_FREE char *config = mem_printf("[core]\n"
                                        "repositoryformatversion = 1\n"
                                        "bare = true\n"
                                        "hooksPath = /dev/null\n"
                                        "attributesFile = /dev/null\n"
                                        "[extensions]\n"
                                        "objectformat = %s\n",
                                        object_format);
    return file_make_dirs(objects, 0700, error) && file_make_dirs(refs, 0700, error) &&
           file_replace(config_path, config, strlen(config), 0600, error) &&
           file_replace(head_path, head, strlen(head), 0600, error);
}

char *git_ref(const struct branch_repo *repo, const char *name)
{
    return mem_printf("refs/coppice/%s/%s", repo->key, name);
}

char *git_heads(const struct branch_repo *repo)
{
    return mem_printf("refs/namespaces/%s/refs/heads/", repo->key);
}
