/*
 * An agent, as agents/NAME.yaml or the user's CONFIG/agents/NAME.yaml defines it: how to know it,
 * how to start it, and the rules that tell what it is doing. doc/agent-files.md describes the
 * format.
 */
#pragma once

#include "agent/delegate.h"
#include "agent/patterns.h"
#include "agent/state.h"
#include "template/agent_file.h"

enum agent_command {
    AGENT_START,     /* with a prompt */
    AGENT_RESUME,    /* the folder's last conversation */
    AGENT_RESUME_ID, /* a conversation, by its id */
    AGENT_FORK,      /* the same, but as a new conversation */
    AGENT_COMMANDS
};

/* What a rule can look at. */
enum agent_source { SOURCE_PROCESS, SOURCE_TITLE, SOURCE_NOTICE, SOURCE_SCREEN, AGENT_SOURCES };

struct agent_rule {
    char *name;
    char *place;                         /* FILE:LINE */
    enum agent_state state;              /* none for one that only hides a rule of its name */
    struct patterns when[AGENT_SOURCES]; /* every one must match */
    struct patterns unless;              /* none may match the screen */
    long rows;                           /* of the screen, from its last text upward */
    bool mid_turn;                       /* it can keep a turn going, but not begin one */
};

struct agent {
    char *name, *label;
    const char *tool; /* that installs it in a template; or NULL */
    struct agent_file file;
    struct strv services;             /* an account for any one will do */
    struct strv unusable;             /* kinds of account */
    struct patterns process;          /* any, on a foreground command line */
    struct patterns not_process;      /* none, on that line */
    struct patterns prompt, question; /* on its screen: what it was last asked, and what it asks */
    struct strv commands[AGENT_COMMANDS];
    struct strv unattended; /* flags that stop it asking for permission */
    struct strv asking;     /* flags that make it ask */
    struct strv carried;    /* flags that it is resumed with if it had them */
    char *prepare;          /* a shell script that answers its first-run questions; or NULL */
    char *conversation;     /* a shell script that prints the id of a process's; or NULL */
    struct delegate delegate;
    struct agent_rule *rules;
    size_t rule_count;
};

#define AUTO_AGENT __attribute__((cleanup(agent_cleanup)))

/* With a NULL `config_dir`, these two know only the built-in agents. */
void agent_names(const char *config_dir, struct strv *names);
struct agent *agent_load(const char *config_dir, const char *name, struct error *error);
void agent_free(struct agent *agent); /* NULL is allowed */
void agent_cleanup(struct agent **agent);
const char *agent_source_name(enum agent_source source);

/*
 * Appends the command's arguments, or fails if the agent has no such command. `value` is the prompt
 * or the id. Unless `flags` is NULL, AGENT_START runs the `prepare` script first.
 */
bool agent_command(const struct agent *agent, enum agent_command command, const char *value,
                   const struct strv *flags, struct strv *argv, struct error *error);
/* A guest names conversations, and an id becomes an argument. So it cannot look like an option. */
bool agent_is_conversation_id(const char *id);
/* Adds the flags that carry over from `line`, on which it last ran; or NULL. */
void agent_carried_flags(const struct agent *agent, const char *line, struct strv *flags);
