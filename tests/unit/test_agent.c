/* Agents' files, the built-in rules on screens that the real programs drew, and verdicts over time.
 */
#include "tests/unit/unit.h"

#include "agent/roster.h"
#include "agent/track.h"
#include "base/file.h"
#include "guest/program.h"
#include "notify/way.h"
#include "pane/dropped.h"

#include <unistd.h>

#define LINE "──────────\n"
#define QUOTED \
    "  Do you want to proceed?\n  ❯ 1. Yes\n  › 1. Yes\n  Enter to confirm · Esc to cancel\n"

static const struct sample {
    const char *agent, *title, *screen, *rule;
} samples[] = {
    {"claude", NULL, " ❯ No, exit\n enter to confirm · esc\n to cancel\n Trusting: /h…", "dialog"},
    {"claude", "✳ Claude Code", " ❯ 1. Yes\n ↑ 5 more lines\n tab to amend · esc to\n cancel",
     "dialog"},
    {"claude", "✳ Claude Code", "❯ /resume\n\n  ⌕ type to search\n    q", "choice"},
    {"claude", NULL, LINE "❯\n" LINE "$ claude\n" LINE " Trust?\n ❯ No\n   Yes\n more\n text",
     "choice"},
    {"claude", "◐ Claude Code", QUOTED LINE "❯\n" LINE "  ⏸ manual mode on · es…", "spinner"},
    {"claude", NULL, LINE "❯\n" LINE "  ⏵⏵ auto mode on · esc to interrupt", "interruptible"},
    {"claude", "✳ Claude Code", "✻ Ebbing… (3s)\n   ◐ medium\n" LINE "❯ more\n" LINE, "status"},
    {"claude", "✳ Claude Code", "✻ Cooked for 3s\n\n" LINE "❯\n" LINE, "prompt"},
    {"claude", "✳ Claude Code", QUOTED LINE "❯\n" LINE "  ? for shortcuts", "prompt"},
    {"claude", "✳ Claude Code", LINE "❯ why\n  esc to cancel\n" LINE "  ? for shortcuts", "prompt"},
    {"claude", "✳ Claude Code", QUOTED LINE "  Showing detailed transcript", "transcript"},
    {"codex", NULL, "  Folder access\n  Trust this folder?\n  Codex can read, edit,", "first-run"},
    {"codex", NULL, "› 1. Trust and continue\n  2. Back\n\n  enter continue · esc back", "dialog"},
    {"codex", "p", "─ 1 / 1 ─\n enter resume   esc exit\n ^o comfy   ^t preview", "dialog"},
    {"codex", "[ . ] Action Required | p", "› 1. Yes, proceed (y)", "action-required"},
    {"codex", "⠧ go | p", "• Working (4s • esc to in…\n\n› Ask Codex\n\n  GPT", "status"},
    {"codex", "⠼ p", "› Ask Codex to do anything\n\n  GPT", "prompt"},
    {"codex", NULL, "• Working (5s • esc to interrupt)\n\n› Ask Codex\n\n  GPT", "interruptible"},
    {"codex", "p", QUOTED "  Folder access\n\n› Ask Codex to do anything\n\n  GPT", "prompt"},
    {"codex", "p", "› enter to confirm\n\n  GPT", "prompt"},
    {"gemini", "✋  Action Required (p)", "│ ● 1. Allow once │\n╰────╯", "action-required"},
    {"gemini", "✦  Working… (p)", "│ ● 1. Switch │\n│   2. Stop │\n╰────╯", "dialog"},
    {"gemini", "◇  Ready (q)", " │ 3. Don't trust │\n ╰────╯\n   Press Ctrl+O to sho…", "dialog"},
    {"gemini", "◇  Ready (p)", "│ ⠋ Waiting for authentication... │\n│ │\n╰────╯", "signing-in"},
    {"gemini", "◇  Ready (p)", " Chat Sessions (1 total)\n ❯ #1    │ 7\n ▼", "sessions"},
    {"gemini", "✦  Working… (p)", "╰────╯\n▄▄▄\n >   Type your message\n▀▀▀\n ~/p", "busy"},
    {"gemini", "◇  Ready (p)", QUOTED "▄▄▄\n >   Type your message\n▀▀▀\n ~/p", "ready"},
};

static const char *rule_for(const struct agent *agent, const char *process, const char *title,
                            const char *screen)
{
    struct agent_evidence evidence = {
        {[SOURCE_PROCESS] = process, [SOURCE_TITLE] = title, [SOURCE_SCREEN] = screen}};
    const struct agent_rule *rule = agent_judge(agent, &evidence).rule;
    return rule ? rule->name : "none";
}

static struct agent *load(const char *name, const char *text, struct error *error)
{
    AUTO_FREE char *path = mem_printf("agents/%s.yaml", name);
    assert_true(file_replace(path, text, strlen(text), 0600, NULL));
    struct agent *agent = agent_load(".", name, error);
    unlink(path);
    return agent;
}

static void expect_words(struct strv *words, const char *wanted)
{
    AUTO_FREE char *joined = strv_join(words, "|");
    assert_string_equal(joined, wanted);
    strv_free(words);
}

TEST(dialogs_need_the_user_and_their_words_in_prose_do_not)
{
    for (size_t i = 0; i < COUNT(samples); i++) {
        AUTO_AGENT struct agent *agent = agent_load(NULL, samples[i].agent, NULL);
        const char *rule = rule_for(agent, agent->name, samples[i].title, samples[i].screen);
        if (strcmp(rule, samples[i].rule) != 0)
            fail_msg("%s: %s, not %s, for\n%s", agent->name, rule, samples[i].rule,
                     samples[i].screen);
    }
}

TEST(an_agent_is_known_by_its_command_line_and_a_file_of_its_name_is_not)
{
    static const char *const cases[][3] = {
        {"/usr/local/bin/claude|--model|x|fix -p it", "claude", "none"},
        {"claude|--|-p", "claude", "none"},
        {"claude|-p|fix it", "claude", "headless"},
        {"node|/usr/local/bin/codex|-m|x|exec|hi", "codex", "headless"},
        {"codex|resume|--last", "codex", "none"},
        {"/bin/node|--max-old-space-size=9|/usr/local/bin/gemini", "gemini", "none"},
        {"/home/u/.local/share/claude/versions/2.1.358|-p", "claude", "headless"},
        {"./claude-2.1.358-linux-x64", "claude", "none"},
        {"/nix/store/x-claude/bin/.claude-wrapped", "claude", "none"},
        {"/opt/codex-x86_64-unknown-linux-musl|exec|hi", "codex", "headless"},
        {"node|-r|./hook.js|/a/node_modules/@anthropic-ai/claude-code/cli.js", "claude", "none"},
        {"bun|run|node_modules/@google/gemini-cli/dist/index.js", "gemini", "none"},
        {"deno|run|-A|npm:@openai/codex@latest", "codex", "none"},
        {"/bin/bash|-e|/home/u/bin/claude", "claude", "none"},
        {"node|/a/node_modules/claude-code-router/dist/cli.js"},
        {"node|/a/node_modules/@anthropic-ai/claude-code/install.js"},
        {"node|/home/u/claude/index.js"},
        {"node|-r|claude|server.js"},
        {"node|-r"},
        {"codex-linux-sandbox"},
        {"/home/u/claude/bin/tool"},
        {"sudo|claude"},
        {"vim|claude"},
        {"bash|-lc|claude"},
        {"claudette"},
        {"node"},
        {"sh|"}};
    struct roster roster = {0};
    assert_true(roster_refresh(&roster, "."));
    assert_false(roster_refresh(&roster, "."));
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_FREE char *arguments = mem_strdup(cases[i][0]);
        for (char *bar; (bar = strrchr(arguments, '|'));)
            *bar = '\0';
        AUTO_BUF struct buf lines = {0};
        AUTO_BUF struct buf line = {0};
        program_add_lines(arguments, strlen(cases[i][0]) + 1, NULL, &lines);
        const struct agent *agent = roster_recognize(&roster, lines.data, &line);
        assert_string_equal(agent ? agent->name : "", cases[i][1] ? cases[i][1] : "");
        if (agent)
            assert_string_equal(rule_for(agent, line.data, NULL, ""), cases[i][2]);
    }
    roster_free(&roster);
}

TEST(a_users_rules_come_first_and_replace_or_hide_those_of_their_names)
{
    AUTO_AGENT struct agent *agent =
        load("claude",
             "extends: claude\nrules:\n"
             "- {name: spinner, state: off}\n"
             "- {name: mine, state: idle, screen: ['^a.\\n\\d', 'z\\z']}\n",
             NULL);
    assert_string_equal(rule_for(agent, "claude", "◐ x", ""), "none");
    assert_string_equal(rule_for(agent, "claude -p", NULL, "a界\n1z"), "mine");
    assert_string_equal(rule_for(agent, "claude -p", NULL, "a界\n1z\nb"), "headless");
}

TEST(a_mistake_is_named_with_its_place)
{
    static const char *const cases[][2] = {
        {"label: x", "1:1: the agent has no `process`"},
        {"process: '(a'", "1:10: bad pattern"},
        {"process: '(a)\\1'", "back-references"},
        {"process:", "the pattern is empty"},
        {"version: 2", "newer than this Coppice"},
        {"process: a\nrules: [{name: b, state: idle}]", "2:9: the rule looks at nothing"},
        {"process: a\nrules: [{name: b, screen: c}]", "has no state"},
        {"process: a\nrules: [{name: b, state: done, screen: c}]", "not one of"},
        {"process: a\nrules: [{name: b, state: idle, sreen: c}]", "did you mean \"screen\""},
        {"process: a\nrules: [{name: b, state: off}, {name: b, state: off}]", "two rules"},
        {"process: a\ncommands: {start: [a]}", "no place for the prompt"},
        {"process: a\ncommands: {start: a b}", "expected a list"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        assert_null(load("mine", cases[i][0], &error));
        if (!strstr(error.message, cases[i][1]))
            fail_msg("\"%s\" lacks \"%s\"", error.message, cases[i][1]);
    }
}

TEST(a_prompt_stays_whole_and_only_named_flags_are_carried)
{
    AUTO_AGENT struct agent *claude = agent_load(NULL, "claude", NULL);
    AUTO_AGENT struct agent *gemini = agent_load(NULL, "gemini", NULL);
    struct strv argv = {0};
    agent_command(claude, AGENT_START, "-x {flags} $a", NULL, &argv, NULL);
    expect_words(&argv, "claude|--|-x {flags} $a");
    agent_command(gemini, AGENT_START, "-x y", NULL, &argv, NULL);
    expect_words(&argv, "gemini|--prompt-interactive=-x y");
    AUTO_STRV struct strv flags = {0};
    agent_carried_flags(claude,
                        "claude --model a --settings b --effort=c --model "
                        "--dangerously-skip-permissions hello",
                        &flags);
    agent_command(claude, AGENT_RESUME, NULL, &flags, &argv, NULL);
    expect_words(&argv, "claude|--model|a|--effort=c|--dangerously-skip-permissions|--continue");
}

TEST(a_pause_or_a_half_drawn_frame_is_no_event_and_a_turn_is_one)
{
    const struct agent_rule rule = {0};
    const struct {
        uint64_t ms;
        enum agent_state sign, state;
    } story[] = {{0, AGENT_NEEDS_YOU, AGENT_IDLE},     {300, AGENT_NEEDS_YOU, AGENT_NEEDS_YOU},
                 {400, AGENT_IDLE, AGENT_NEEDS_YOU},   {1200, AGENT_IDLE, AGENT_IDLE},
                 {1300, AGENT_WORKING, AGENT_WORKING}, {1400, AGENT_IDLE, AGENT_WORKING},
                 {2100, AGENT_WORKING, AGENT_WORKING}, {2200, AGENT_NEEDS_YOU, AGENT_WORKING},
                 {2300, AGENT_IDLE, AGENT_WORKING},    {3100, AGENT_IDLE, AGENT_DONE},
                 {3200, AGENT_NEEDS_YOU, AGENT_DONE},  {9000, AGENT_IDLE, AGENT_DONE}};
    struct agent_track track = {0};
    agent_track_begin(&track, "a");
    for (size_t i = 0; i < COUNT(story); i++) {
        agent_track_sign(&track, (struct agent_sign){story[i].sign, &rule}, story[i].ms);
        assert_int_equal(track.state, story[i].state);
    }
    assert_int_equal(track.turns, 1);
    assert_int_equal(track.events, 2);
    agent_track_seen(&track);
    assert_int_equal(track.state, AGENT_IDLE);
    agent_track_sign(&track, (struct agent_sign){AGENT_WORKING}, 9000);
    assert_int_equal(agent_track_sign(&track, (struct agent_sign){AGENT_IDLE}, 9100), 5000);
    agent_track_lose(&track);
    assert_int_equal(track.turns, 1);
    assert_null(track.name);
}

TEST(a_flood_of_events_is_cut_down_and_a_later_one_is_not)
{
    uint64_t debt = 0;
    int sent = 0;
    for (uint64_t ms = 0; ms <= 10000; ms += 10)
        sent += notify_afford(&debt, ms);
    assert_int_equal(sent, 12);
    assert_true(notify_afford(&debt, 15000));
}

TEST(dropped_files_are_read_as_each_terminal_writes_them)
{
    static const char *const cases[][2] = {
        {"/a/b\\ c.png ", "/a/b c.png"},
        {"'/it'\\''s' \"/b c\"", "/it's|/b c"},
        {"/a b/c\n/d's\n", "/a b/c|/d's"},
        {"file:///a%20b%C3%A9%\r\nfile://localhost/c\r\n", "/a bé%|/c"},
        {"file://elsewhere/a", ""},
        {"file:///a%00b", ""},
        {"cat /a", ""},
        {"/a\nb", ""},
        {" ", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct strv paths = {0};
        assert_int_equal(dropped_parse(cases[i][0], strlen(cases[i][0]), &paths),
                         *cases[i][1] != 0);
        expect_words(&paths, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dialogs_need_the_user_and_their_words_in_prose_do_not),
        cmocka_unit_test(an_agent_is_known_by_its_command_line_and_a_file_of_its_name_is_not),
        cmocka_unit_test(a_users_rules_come_first_and_replace_or_hide_those_of_their_names),
        cmocka_unit_test(a_mistake_is_named_with_its_place),
        cmocka_unit_test(a_prompt_stays_whole_and_only_named_flags_are_carried),
        cmocka_unit_test(a_pause_or_a_half_drawn_frame_is_no_event_and_a_turn_is_one),
        cmocka_unit_test(a_flood_of_events_is_cut_down_and_a_later_one_is_not),
        cmocka_unit_test(dropped_files_are_read_as_each_terminal_writes_them),
    };
    char folder[] = "/tmp/coppice-agents-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) < 0 || !file_make_dirs("agents", 0700, NULL))
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    file_remove_tree(folder, NULL);
    return failed;
}
