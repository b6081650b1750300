#include "broker/sources.h"

#include "base/asset.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/egress.h"
#include "broker/preset.h"
#include "broker/rule.h"
#include "link/run.h"

enum { MOST_SOURCES = 100 };

const char *const *sources_command(const char *argv[4])
{
    memcpy(argv, LIST("sh", "-c", asset_text("src/broker/sources.sh")), 4 * sizeof *argv);
    return argv;
}

void sources_parse(const char *output, json_t *rules, char **proxy)
{
    AUTO_STRV struct strv lines = {0};
    strv_split(&lines, output, "\n");
    for (size_t i = 0; i < lines.count && json_array_size(rules) < MOST_SOURCES; i++) {
        const char *line = lines.items[i];
        AUTO_FREE char *rule = text_starts(line, "http") ? rule_for_url(line) : NULL;
        preset_add_rule(rules, rule);
        if (proxy && text_starts(line, "proxy http://"))
            mem_replace(proxy, line + strlen("proxy "));
    }
}

struct lesson {
    struct core *core;
    char *id;
    struct buf output;
    int ignored_status;
};

static void free_lesson(void *state)
{
    struct lesson *lesson = state;
    free(lesson->id);
    buf_free(&lesson->output);
}

static void ask(struct job *job, void *state)
{
    struct lesson *lesson = state;
    const struct branch *machine = branch_by_id(lesson->core, lesson->id);
    link_run(job, machine ? machine->link : NULL,
             &(struct command){sources_command((const char *[4]){0})}, (struct run_input){0},
             (struct job_capture){"cannot list the package sources", &lesson->output,
                                  &lesson->ignored_status});
}

static void note(struct job *job, void *state)
{
    const struct lesson *lesson = state;
    struct branch *machine = branch_by_id(lesson->core, lesson->id);
    if (!machine)
        return;
    json_auto_t *sources = json_array();
    sources_parse(buf_text(&lesson->output), sources, NULL);
    const char *name = record_text(egress_settings(machine), "template");
    json_auto_t *record = egress_load_template(lesson->core, name, job_error(job));
    if (record && json_object_set(record, "sources", sources) == 0)
        egress_save_template(lesson->core, name, record, job_error(job));
}

void sources_learn(struct job *job, struct branch *machine)
{
    static const struct step steps[] = {{NULL, ask}, {NULL, note}, {0}};
    static const struct routine routine = {sizeof(struct lesson), steps, .free_state = free_lesson};
    if (machine->internal && link_greeted(machine->link) &&
        record_bool(egress_settings(machine), "learns"))
        *(struct lesson *)job_call(job, &routine) =
            (struct lesson){machine->core, mem_strdup(machine->id)};
}
