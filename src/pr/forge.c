#include "pr/forge.h"

#include "base/text.h"

enum { SECONDS = 60, NOT_STARTED = 127, FAILURES_LIMIT = 20, TEXT_LIMIT = 300 };

const struct forge *forge_of(const struct pr_target *target)
{
    return target->forge == FORGE_GITLAB ? &gitlab_forge : &github_forge;
}

char *forge_request_path(const struct pr_target *target, int number)
{
    const struct forge *forge = forge_of(target);
    AUTO_FREE char *project = forge->project_path(target->project);
    return number ? mem_printf("%s/%s/%d", project, forge->requests, number)
                  : mem_printf("%s/%s", project, forge->requests);
}

struct asking {
    const char *program;
    json_t **answer;
    struct job_wait *wait;
    struct proc *proc;
};

/* Older releases print one array for each page. */
static json_t *join_pages(const struct buf *text)
{
    json_t *all = NULL;
    json_error_t end = {0};
    for (size_t at = 0; at < text->length; at += end.position) {
        json_t *page = json_loadb(text->data + at, text->length - at,
                                  JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &end);
        if (!page)
            break;
        if (all)
            json_array_extend(all, page), json_decref(page);
        else
            all = page;
    }
    return all;
}

static void on_answer(void *user, struct proc_result *result)
{
    AUTO_FREE struct asking *asking = user;
    AUTO_ERROR struct error error = {0};
    json_decref(*asking->answer);
    *asking->answer = join_pages(&result->out);
    AUTO_FREE char *what = mem_printf("%s failed", asking->program);
    AUTO_FREE char *install = mem_printf("Install it, and run `%s auth login`.", asking->program);
    AUTO_FREE char *cause = NULL;
    forge_keep(&cause, json_array_get(forge_at(*asking->answer, "errors"), 0), "message");
    if (result->status == NOT_STARTED)
        error_set(&error, install, "%s is not installed", asking->program);
    else if (result->status && *cause)
        error_set(&error, NULL, "%s: %s", what, cause);
    else if (result->status)
        proc_error(result, what, &error);
    else if (!*asking->answer)
        error_set(&error, NULL, "%s printed no JSON", asking->program);
    job_wait_done(asking->wait, &error);
}

static void on_cancelled(void *user)
{
    proc_stop(((struct asking *)user)->proc);
}

struct call {
    const char *program;
    json_t **answer;
    struct strv argv, env;
};

/* In a folder that is no checkout, so that it runs no git there. */
static void start(struct job *job, struct call *call)
{
    static const struct proc_events events = {.done = on_answer};
    struct asking *asking = mem_alloc(sizeof *asking);
    *asking = (struct asking){call->program, call->answer, job_wait(job, on_cancelled, asking)};
    asking->proc =
        proc_start(job_loop(job),
                   &(struct proc_spec){strv_list(&call->argv), strv_list(&call->env), .cwd = "/"},
                   &events, asking);
}

ROUTINE(call_steps, struct call, .steps = {{NULL, start}}, .owns = {FIELD(argv), FIELD(env)});

void forge_ask(struct job *job, const struct pr_target *target, const struct strv *env,
               struct forge_call call, json_t **answer)
{
    const char *program = forge_of(target)->program;
    /* env looks for it on the client's PATH. */
    struct call whole = {program, answer,
                         STRV_OF("env", program, "api", "--hostname", target->host, "--method",
                                 text_or(call.method, "GET"), call.path,
                                 call.paged ? "--paginate" : NULL),
                         strv_copy(strv_list(env))};
    strv_extend(&whole.argv, strv_list(&call.fields));
    STRV_ADD(&whole.env, "NO_COLOR=1", "CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_NO_UPDATE_NOTIFIER=1",
             "GLAB_CHECK_UPDATE=false");
    forge_call_free(&call);
    call_steps(job_child(job, (struct child_job){.seconds = SECONDS}), whole);
}

void forge_add_text(struct forge_call *call, const char *key, const char *text)
{
    if (text)
        strv_printf(&call->fields, "--raw-field=%s=%s", key, text);
}

const json_t *forge_at(const json_t *json, const char *path)
{
    AUTO_STRV struct strv keys = strv_pieces(path, ".");
    EACH (key, keys.items, keys.count)
        json = json_object_get(json, *key);
    return json;
}

const char *forge_text(const json_t *json, const char *path)
{
    return text_or(json_string_value(forge_at(json, path)), "");
}

void forge_keep(char **text, const json_t *json, const char *path)
{
    const char *found = forge_text(json, path);
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, found, text_clip(found, TEXT_LIMIT), TEXT_ONE_LINE);
    mem_replace(text, buf_text(&safe));
}

void forge_add_check(struct pull_request *request, enum pr_checks outcome, const char *name)
{
    AUTO_FREE char *safe = text_safe(name, TEXT_ONE_LINE);
    request->checks = MAX(request->checks, outcome);
    if (outcome == PR_CHECKS_FAILED && request->failed_checks.count < FAILURES_LIMIT)
        strv_add(&request->failed_checks, safe);
}
