#include "broker/sources.h"

#include "base/text.h"
#include "broker/common/rule.h"
#include "broker/egress.h"
#include "broker/policy/preset.h"
#include "link/run.h"

enum { MOST_SOURCES = 100 };

void sources_parse(const char *output, json_t *rules, char **proxy)
{
    AUTO_STRV struct strv lines = strv_pieces(output, "\n");
    for (size_t i = 0; i < lines.count && json_array_size(rules) < MOST_SOURCES; i++) {
        const char *line = lines.items[i];
        AUTO_FREE char *rule = text_starts(line, "http") ? rule_for_url(line) : NULL;
        preset_add_rule(rules, rule);
        if (proxy && text_starts(line, "proxy http://"))
            mem_replace(proxy, line + strlen("proxy "));
    }
}

struct source_query {
    struct core *core;
    char *id;
    struct buf output;
    int ignored_status;
};

static void ask(struct job *job, struct source_query *query)
{
    const struct branch *machine = branch_by_id(query->core, query->id);
    link_run(job, machine ? machine->link : NULL, &(struct command){SOURCES_COMMAND},
             (struct run_input){0},
             (struct job_capture){"cannot list the package sources", &query->output,
                                  &query->ignored_status});
}

static void store(struct job *job, struct source_query *query)
{
    struct branch *machine = branch_by_id(query->core, query->id);
    if (!machine)
        return;
    const char *name = egress_settings(machine)->template;
    AUTO_STRUCT(template_rules) stored = {0};
    if (!egress_load_template(query->core, name, &stored, job_error(job)))
        return;
    json_array_clear(stored.sources);
    sources_parse(buf_text(&query->output), egress_list(&stored.sources), NULL);
    egress_save_template(query->core, name, &stored, job_error(job));
}

ROUTINE(query_steps, struct source_query, .steps = {{NULL, ask}, {NULL, store}},
        .owns = {FIELD(id), FIELD(output)});

void sources_query(struct job *job, struct branch *machine)
{
    if (machine->internal && link_greeted(machine->link) && egress_settings(machine)->learns)
        query_steps(job, (struct source_query){machine->core, mem_strdup(machine->id)});
}
