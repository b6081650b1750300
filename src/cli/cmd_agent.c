/* `coppice agent ...`: what the agents in panes are doing, why we think so, and by what rules. */
#include "agent/roster.h"
#include "base/layers.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>
#include <time.h>

static char *format_age(const json_t *pane)
{
    long long seconds = MAX(time(NULL) - record_int(pane, "agent_since"), 0);
    return seconds < 120    ? mem_printf("%llds", seconds)
           : seconds < 7200 ? mem_printf("%lldm", seconds / 60)
                            : mem_printf("%lldh", seconds / 3600);
}

static int run_list(struct cli *cli)
{
    static const struct column columns[] = {{"pane", "PANE"},
                                            {"branch", "BRANCH"},
                                            {"agent", "AGENT"},
                                            {"state", "STATE"},
                                            {"for", "FOR"},
                                            {"turns", "TURNS"},
                                            {0}};
    json_auto_t *result = cli_call(cli, "pane.list", NULL);
    json_auto_t *rows = json_array();
    size_t i;
    json_t *pane;
    json_array_foreach (json_object_get(result, "panes"), i, pane) {
        const char *lost = record_text(pane, "resumable");
        AUTO_FREE char *age = lost ? NULL : format_age(pane);
        if (lost || record_text(pane, "agent"))
            json_array_append_new(
                rows, json_pack("{sI ss? ss ss ss? sI}", "pane", (json_int_t)record_int(pane, "id"),
                                "branch", record_text(pane, "branch"), "agent",
                                record_text_or(pane, "agent", lost), "state",
                                lost ? "resumable" : record_text(pane, "agent_state"), "for", age,
                                "turns", (json_int_t)record_int(pane, "agent_turns")));
    }
    if (result)
        output_list(cli->format, rows, columns, "No pane is running an agent.");
    return !result;
}

/* A number is a pane's id. */
static json_t *name_target(const char *word)
{
    long id;
    return text_parse_int(word, 1, INT32_MAX, &id) ? json_pack("{si}", "pane", (int)id)
                                                   : json_pack("{so}", "branch", output_text(word));
}

static void print_field(const char *label, const char *lines)
{
    AUTO_STRV struct strv each = {0};
    strv_split(&each, lines && *lines ? lines : "-", "\n");
    for (size_t i = 0; i < each.count; i++) {
        AUTO_FREE char *safe = text_safe(each.items[i], TEXT_ONE_LINE);
        printf("  %-11s%s\n", i ? "" : label, safe);
    }
}

static void print_rules(const json_t *explanation)
{
    static const struct column columns[] = {
        {"mark", " "}, {"name", "RULE"}, {"state", "SAYS"}, {"because", "HERE"}, {0}};
    json_t *rules = json_object_get(explanation, "rules"), *rule;
    size_t i;
    json_array_foreach (rules, i, rule) {
        bool decides = text_equal(record_text(rule, "name"), record_text(explanation, "rule"));
        json_object_set_new(rule, "mark",
                            json_string(decides                        ? ">"
                                        : record_bool(rule, "matches") ? "+"
                                                                       : " "));
        if (decides)
            print_field("rule at", record_text(rule, "place"));
    }
    if (json_array_size(rules)) {
        putchar('\n');
        output_records(FORMAT_TABLE, rules, columns);
    }
}

static void print_verdict(const json_t *explanation)
{
    const json_t *pane = json_object_get(explanation, "pane");
    enum agent_state state = agent_state_parse(record_text(pane, "agent_state"));
    enum agent_state sign = agent_state_parse(record_text(explanation, "sign"));
    AUTO_FREE char *age = format_age(pane);
    printf("Pane %d, in %s: ", (int)record_int(pane, "id"), record_text_or(pane, "branch", "host"));
    if (state)
        printf("%s %s%s, for %s\n", record_text(pane, "agent"),
               state == AGENT_NEEDS_YOU ? "" : "is ", agent_state_words(state), age);
    else
        puts("no agent");
    print_field("because", sign ? record_text(explanation, "reason")
                           : record_text(pane, "resumable")
                               ? "its agent was lost; `coppice agent resume` brings it back"
                           : state ? "it ended after a turn, and you have not looked since"
                                   : "no agent's `process` matches what is in the foreground");
    if (sign == AGENT_IDLE && state == AGENT_DONE)
        print_field("and", "it has finished a turn since you last looked");
    else if (sign && sign != state)
        print_field("but", "that has not lasted long enough to count");
}

static int run_explain(struct cli *cli)
{
    json_auto_t *explanation = cli_call(cli, "agent.explain", name_target(cli->words.items[0]));
    if (!explanation)
        return 1;
    AUTO_STRV struct strv problems = {0};
    record_unpack_list(json_object_get(explanation, "problems"), &problems);
    for (size_t i = 0; i < problems.count; i++)
        fprintf(stderr, "Passed over %s\n", problems.items[i]);
    if (cli->format == FORMAT_JSON) {
        output_records(FORMAT_JSON, explanation, NULL);
        return 0;
    }
    print_verdict(explanation);
    print_field("process", record_text(explanation, "programs"));
    if (!record_text(explanation, "sign"))
        return 0;
    const char *notice = record_text(explanation, "notice");
    print_field("title", record_text(explanation, "title"));
    print_field("notice", notice && !*notice ? "the bell" : notice);
    printf("  %-11s%d in flight from the branch\n", "requests",
           (int)record_int(explanation, "requests"));
    print_rules(explanation);
    return 0;
}

static int run_resume(struct cli *cli)
{
    json_t *args = name_target(cli->words.items[0]);
    json_object_set_new(args, "lost", json_true());
    json_auto_t *result = cli_call(cli, "agent.resume", args);
    if (result)
        printf("%d\n", (int)record_int(json_object_get(result, "pane"), "id"));
    return !result;
}

static int print_files(struct cli *cli, const char *name)
{
    AUTO_AGENT struct agent *agent = agent_load(cli->paths.config, name, &cli->error);
    for (size_t i = 0; agent && i < agent->layers.count; i++) {
        const struct layer *layer = &agent->layers.items[i];
        AUTO_FREE char *text = text_safe(buf_text(&layer->source), TEXT_KEEP_NEWLINES);
        AUTO_FREE char *file = text_safe(layer->file, TEXT_ONE_LINE);
        printf("%s# %s\n%s", i ? "---\n" : "", file, text);
    }
    return !agent;
}

static int run_rules(struct cli *cli)
{
    static const struct column columns[] = {
        {"name", "AGENT"}, {"label", "LABEL"}, {"rules", "RULES"}, {"file", "FILE"}, {0}};
    if (cli->words.count)
        return print_files(cli, cli->words.items[0]);
    struct roster roster = {0};
    roster_refresh(&roster, cli->paths.config);
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < roster.count; i++) {
        const struct agent *agent = roster.agents[i];
        json_t *rules = json_array();
        for (size_t k = 0; k < agent->rule_count; k++)
            if (agent->rules[k].state)
                json_array_append_new(rules, json_string(agent->rules[k].name));
        json_array_append_new(rows, json_pack("{ss ss so so}", "name", agent->name, "label",
                                              agent->label, "rules", rules, "file",
                                              output_text(agent->layers.items[0].file)));
    }
    output_records(cli->format, rows, columns);
    AUTO_FREE char *problems = strv_join(&roster.problems, "\n");
    roster_free(&roster);
    return *problems && !error_set(&cli->error, NULL, "%s", problems);
}

const struct cli_command command_agent_list = {
    .name = "agent list",
    .usage = "[OPTIONS]",
    .summary = "List the agents in panes: working, needs you, done or idle",
    .options = cli_format_only,
    .run = run_list,
    .is_default = true,
};

const struct cli_command command_agent_explain = {
    .name = "agent explain",
    .usage = "BRANCH|ID [OPTIONS]",
    .summary = "Say why a branch's or a pane's agent counts as it does",
    .least_words = 1,
    .most_words = 1,
    .options = cli_format_only,
    .run = run_explain,
};

const struct cli_command command_agent_resume = {
    .name = "agent resume",
    .usage = "BRANCH|ID",
    .summary = "Go on with the conversation that a stop cut off, and print the pane's id",
    .least_words = 1,
    .most_words = 1,
    .run = run_resume,
};

const struct cli_command command_agent_rules = {
    .name = "agent rules",
    .usage = "[AGENT] [OPTIONS]",
    .summary = "Check and list the agents' files, or print one",
    .most_words = 1,
    .options = cli_format_only,
    .run = run_rules,
};
