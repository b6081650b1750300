/* Adding a host. Its record is written last, and a failure undoes what was set up. */
#include "engine/hosts.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/incus/address.h"
#include "engine/incus/facts.h"
#include "engine/incus/identity.h"
#include "engine/incus/settings.h"

#include <sys/utsname.h>

#define OWN_PROJECT "coppice"

enum { TIMEOUT_MS = 40000 };

struct enrolment {
    struct incus_channel channel;
    char *name;
    json_t *request, *facts;
    bool is_new;
    json_t *made; /* as in the settings, but only what this enrolment made */
    struct api_reply reply;
    uv_timer_t *timer;
};

static void free_enrolment(struct enrolment *enrolment)
{
    channel_close(&enrolment->channel, NULL);
    channel_free(&enrolment->channel);
    loop_drop(enrolment->timer);
    json_decref(enrolment->channel.settings);
    json_decref(enrolment->request);
    json_decref(enrolment->facts);
    json_decref(enrolment->made);
    api_reply_free(&enrolment->reply);
    free(enrolment->name);
}

static bool pin_server(json_t *settings, const json_t *request, struct error *error)
{
    const char *token = record_text(request, "token"), *given = record_text(request, "fingerprint");
    AUTO_FREE char *vouched = token ? address_read_token(token, error) : NULL;
    AUTO_FREE char *stated = given ? address_read_fingerprint(given, error) : NULL;
    if (error->message)
        return false;
    if (vouched && stated && !text_equal(vouched, stated))
        return error_set(error, NULL, "the token is from a server with another fingerprint");
    if (vouched || stated)
        json_object_set_new(settings, "fingerprint", json_string(text_or(vouched, stated)));
    return true;
}

static bool prepare_tls(struct enrolment *enrolment, struct error *error)
{
    const struct incus_channel *channel = &enrolment->channel;
    AUTO_FREE char *folder = settings_folder(channel->paths, enrolment->name);
    AUTO_FREE char *own = settings_identity(channel->paths, enrolment->name);
    return pin_server(channel->settings, enrolment->request, error) &&
           (json_object_get(channel->settings, "certificate") || file_exists(own) ||
            (file_make_dirs(folder, 0700, error) && identity_create(own, error)));
}

static void on_expired(uv_timer_t *timer)
{
    job_cancel(timer->data, "the host does not answer");
}

static void prepare(struct job *job, struct enrolment *enrolment)
{
    struct incus_channel *channel = &enrolment->channel;
    struct error *error = job_error(job);
    enrolment->is_new = !settings_exist(channel->paths, enrolment->name);
    AUTO_FREE char *owner = record_new_id();
    channel->settings = enrolment->is_new ? json_pack("{ss}", "owner", owner)
                                          : settings_read(channel->paths, enrolment->name, error);
    if (!channel->settings)
        return;
    const char *project = record_text(enrolment->request, "project");
    if (project && !enrolment->is_new &&
        !text_equal(project, record_text(channel->settings, "project"))) {
        error_set(error, "Add it under another name.", "a host cannot move to another project");
        return;
    }
    EACH_OF (key, "address", "certificate", "key", "agent", "project", "pool", "network")
        if (!json_is_null(json_object_get(enrolment->request, *key)))
            json_object_set(channel->settings, *key, json_object_get(enrolment->request, *key));
    AUTO_STRUCT(address) address = {0};
    if (!address_parse(record_text_or(channel->settings, "address", ""), &address, error))
        return;
    EACH_OF (key, "token", "fingerprint", "certificate")
        if (address.kind != ADDRESS_HTTPS && record_text(enrolment->request, *key))
            error_set(error, "Leave it out.", "a %s is only for an https:// address", *key);
    if (error->message || (address.kind == ADDRESS_HTTPS && !prepare_tls(enrolment, error)))
        return;
    enrolment->timer = loop_timer(channel->loop, job);
    uv_timer_start(enrolment->timer, on_expired, TIMEOUT_MS, 0);
    channel_open(channel, job);
}

static void ask(struct job *job, struct enrolment *enrolment, struct api_request request,
                const char *path)
{
    request.reply = &enrolment->reply;
    request.outside_project = true;
    api_call(&enrolment->channel, job, request, "%s", path);
}

static void greet(struct job *job, struct enrolment *enrolment)
{
    ask(job, enrolment, (struct api_request){"cannot reach Incus"}, "");
}

static void redeem_token(struct job *job, struct enrolment *enrolment)
{
    const char *token = record_text(enrolment->request, "token");
    if (!token || text_equal(record_text(enrolment->reply.metadata, "auth"), "trusted"))
        return;
    ask(job, enrolment,
        (struct api_request){"the token was not accepted", "POST",
                             json_pack("{ss ss}", "type", "client", "trust_token", token)},
        "/certificates");
    greet(job, enrolment);
    AUTO_FREE char *own = settings_identity(enrolment->channel.paths, enrolment->name);
    AUTO_FREE char *fingerprint = json_object_get(enrolment->channel.settings, "certificate")
                                      ? NULL
                                      : identity_fingerprint_file(own, NULL);
    json_object_set_new(enrolment->made, "trusted_as", json_string(fingerprint));
}

static void list_projects(struct job *job, struct enrolment *enrolment)
{
    struct utsname here;
    uname(&here);
    if (facts_check_server(enrolment->reply.metadata, here.machine, job_error(job)))
        ask(job, enrolment, (struct api_request){"cannot list the projects"}, "/projects");
}

/* A user who may not make a project has the first that they may use. */
static void choose_project(struct job *job, struct enrolment *enrolment)
{
    json_t *settings = enrolment->channel.settings;
    const char *given = record_text(settings, "project");
    AUTO_FREE char *wanted = api_escape(text_or(given, OWN_PROJECT));
    AUTO_STRV struct strv urls = {0};
    record_unpack_list(enrolment->reply.metadata, &urls);
    EACH (url, urls.items, urls.count) {
        if (!text_equal(basename(*url), wanted))
            continue;
        if (!given)
            json_object_set_new(settings, "project", json_string(OWN_PROJECT));
        return;
    }
    if (given) {
        error_set(job_error(job), "`incus project list` there shows the projects.",
                  "there is no project named %s that you may use", given);
        return;
    }
    AUTO_FREE char *first =
        text_safe(urls.count ? basename(urls.items[0]) : "default", TEXT_ONE_LINE);
    json_object_set_new(settings, "project", json_string(first));
    json_object_set_new(enrolment->made, "made_project", json_true());
    ask(job, enrolment,
        (struct api_request){"cannot create a project", "POST",
                             json_pack("{ss ss}", "name", OWN_PROJECT, "description",
                                       "Branches and templates of Coppice"),
                             .tolerated = HTTP_FORBIDDEN},
        "/projects");
}

static void fetch_facts(struct job *job, struct enrolment *enrolment)
{
    if (enrolment->reply.refusal)
        json_object_del(enrolment->made, "made_project");
    if (record_bool(enrolment->made, "made_project"))
        json_object_set_new(enrolment->channel.settings, "project", json_string(OWN_PROJECT));
    facts_fetch(&enrolment->channel, job, &enrolment->facts);
}

static void record_host(struct job *job, struct enrolment *enrolment)
{
    json_t *settings = enrolment->channel.settings;
    const char *pool = record_text(enrolment->facts, "pool");
    const char *network = record_text(settings, "network");
    AUTO_ERROR struct error problem = {0};
    facts_check_pool(enrolment->facts, enrolment->name, pool, &problem);
    if (pool && !json_object_get(json_object_get(enrolment->facts, "pools"), pool)) {
        error_copy(job_error(job), &problem);
    } else if (network && !json_object_get(enrolment->facts, "nic")) {
        error_set(job_error(job), "`incus network list` there shows the networks.",
                  "%s has no network named %s", enrolment->name, network);
    } else {
        if (problem.message)
            job_note(job, "%s. %s", problem.message, problem.remedy);
        job_commit(job);
        json_object_update(settings, enrolment->made);
        settings_write(enrolment->channel.paths, enrolment->name, settings, job_error(job));
    }
}

static void undo_setup(struct job *job, struct enrolment *enrolment)
{
    if (!enrolment->is_new)
        return;
    hosts_forget(enrolment->channel.paths, enrolment->name, NULL);
    if (json_object_size(enrolment->made))
        api_undo_setup(&enrolment->channel, job, enrolment->made, OWN_PROJECT);
}

ROUTINE(hosts_enrol_steps, struct enrolment,
        .steps = {{"Connecting", prepare},
                  {NULL, greet},
                  {NULL, redeem_token},
                  {NULL, list_projects},
                  {NULL, choose_project},
                  {NULL, fetch_facts},
                  {NULL, record_host}},
        .undo = {{NULL, undo_setup}}, .free_state = free_enrolment);

void hosts_enrol(struct job *job, const struct paths *paths, const char *name,
                 const json_t *request)
{
    char *host = mem_strdup(name);
    hosts_enrol_steps(job, (struct enrolment){{job_loop(job), paths, host},
                                              host,
                                              json_deep_copy(request),
                                              .made = json_object()});
}
