/* `coppice agent ...`: what the agents in panes are doing, why we think so, and by what rules. */
#include "agent/roster.h"
#include "base/layers.h"
#include "base/text.h"
#include "cli/cli.h"

#include <stdio.h>
#include <time.h>

static char *format_age(const struct pane_listing *pane)
{
    long long seconds = MAX(time(NULL) - pane->agent.since.value, 0);
    return seconds < 120    ? mem_printf("%llds", seconds)
           : seconds < 7200 ? mem_printf("%lldm", seconds / 60)
                            : mem_printf("%lldh", seconds / 3600);
}

static int run_list(struct cli *cli)
{
    LISTED(all, cli, "pane.list", NULL);
    json_auto_t *rows = json_array();
    EACH (pane, all.panes, all.pane_count) {
        const char *lost = pane->resumable;
        AUTO_FREE char *age = lost ? NULL : format_age(pane);
        if (lost || pane->agent.name)
            json_array_append_new(
                rows, json_pack("{si ss? ss ss ss? si}", "pane", pane->info.id, "branch",
                                pane->info.branch, "agent", text_or(pane->agent.name, lost),
                                "state", lost ? "resumable" : agent_state_names[pane->agent.state],
                                "for", age, "turns", pane->agent.turns));
    }
    if (all.json)
        output_list(cli->format, rows,
                    COLUMNS({"pane", "PANE"}, {"branch", "BRANCH"}, {"agent", "AGENT"},
                            {"state", "STATE"}, {"for", "FOR"}, {"turns", "TURNS"}),
                    "No pane is running an agent.");
    return !all.json;
}

/* A number is a pane's id. */
static json_t *name_target(const char *word, bool lost)
{
    long id = 0;
    bool is_pane = text_parse_int(word, 1, INT32_MAX, &id);
    return PACK(agent_request, is_pane ? (int)id : 0, is_pane ? NULL : word, lost);
}

static void print_field(const char *label, const char *lines)
{
    AUTO_STRV struct strv each = strv_pieces(lines && *lines ? lines : "-", "\n");
    for (size_t i = 0; i < each.count; i++) {
        AUTO_FREE char *safe = text_safe(each.items[i], TEXT_ONE_LINE);
        printf("  %-11s%s\n", i ? "" : label, safe);
    }
}

static void print_rules(const struct explanation *why)
{
    json_auto_t *rows = json_array();
    EACH (rule, why->rules, why->rule_count) {
        bool decides = text_equal(rule->name, why->rule);
        json_t *row = listed_rule_write(rule);
        json_object_set_new(row, "mark", json_string(decides ? ">" : rule->matches ? "+" : " "));
        json_array_append_new(rows, row);
        if (decides)
            print_field("rule at", rule->place);
    }
    if (why->rule_count) {
        putchar('\n');
        output_records(
            FORMAT_TABLE, rows,
            COLUMNS({"mark", " "}, {"name", "RULE"}, {"state", "SAYS"}, {"because", "HERE"}));
    }
}

static void print_verdict(const struct pane_listing *pane, const struct explanation *why)
{
    enum agent_state state = pane->agent.state, sign = why->sign;
    AUTO_FREE char *age = format_age(pane);
    printf("Pane %d, in %s: ", pane->info.id, text_or(pane->info.branch, "host"));
    if (state)
        printf("%s %s%s, for %s\n", pane->agent.name, state == AGENT_NEEDS_YOU ? "" : "is ",
               agent_state_words(state), age);
    else
        puts("no agent");
    print_field("because", sign ? why->reason
                           : pane->resumable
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
    LISTED(result, cli, "agent.explain", name_target(cli_word(cli, 0), false));
    PARSED(explanation, why, result.json);
    EACH (problem, why.problems.items, why.problems.count)
        fprintf(stderr, "Passed over %s\n", *problem);
    if (!result.json || cli->format == FORMAT_JSON)
        return cli_print(cli, json_incref(result.json), NULL, NULL);
    print_verdict(&result.pane, &why);
    print_field("process", why.programs);
    if (!why.sign)
        return 0;
    print_field("title", why.title);
    print_field("notice", why.notice && !*why.notice ? "the bell" : why.notice);
    printf("  %-11s%d in flight from the branch\n", "requests", why.requests);
    print_rules(&why);
    return 0;
}

static void name_the_others(struct cli *cli, const char *branch)
{
    LISTED(all, cli, "pane.list", NULL);
    AUTO_STRV struct strv others = {0};
    EACH (pane, all.panes, all.pane_count)
        if (pane->resumable && text_equal(pane->info.branch, branch))
            strv_printf(&others, "%s in pane %d", pane->resumable, pane->info.id);
    AUTO_FREE char *list = strv_join(&others, ", ");
    if (others.count)
        fprintf(stderr, "Still to be resumed: %s.\n", list);
}

static int run_resume(struct cli *cli)
{
    LISTED(result, cli, "agent.resume", name_target(cli_word(cli, 0), true));
    if (result.json)
        name_the_others(cli, result.pane.info.branch);
    return !result.json || printf("%d\n", result.pane.info.id) < 0;
}

static int print_files(struct cli *cli, const char *name)
{
    AUTO_AGENT struct agent *agent = agent_load(cli->paths.config, name, &cli->error);
    for (size_t i = 0; agent && i < agent->file.layers.count; i++) {
        const struct layer *layer = &agent->file.layers.items[i];
        AUTO_FREE char *text = text_safe(buf_text(&layer->source), TEXT_KEEP_NEWLINES);
        AUTO_FREE char *file = text_safe(layer->file, TEXT_ONE_LINE);
        printf("%s# %s\n%s", i ? "---\n" : "", file, text);
    }
    return !agent;
}

static int run_rules(struct cli *cli)
{
    if (cli->words.count)
        return print_files(cli, cli_word(cli, 0));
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
                                              codec_text(agent->file.layers.items[0].file)));
    }
    output_records(
        cli->format, rows,
        COLUMNS({"name", "AGENT"}, {"label", "LABEL"}, {"rules", "RULES"}, {"file", "FILE"}));
    AUTO_FREE char *problems = strv_join(&roster.problems, "\n");
    roster_free(&roster);
    return *problems && !error_set(&cli->error, NULL, "%s", problems);
}

const struct cli_command cmd_agent[] = {
    {"agent list", "[OPTIONS]", "List the agents in panes: working, needs you, done or idle",
     run_list, cli_format_only, .is_default = true},
    {"agent explain", "BRANCH|ID [OPTIONS]",
     "Say why a branch's or a pane's agent counts as it does", run_explain, cli_format_only},
    {"agent resume", "BRANCH|ID",
     "Go on with the conversation that a stop cut off, and print the pane's id", run_resume},
    {"agent rules", "[AGENT] [OPTIONS]", "Check and list the agents' files, or print one",
     run_rules, cli_format_only},
    {0}};
