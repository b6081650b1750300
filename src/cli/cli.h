/*
 * The command line. Each command is a constant entry and one function, in cmd_*.c; help comes from
 * the entries. Results go to stdout and all else to stderr.
 */
#pragma once

#include "base/strv.h"
#include "control/control.h"

enum { EXIT_USAGE = 2, ANY_NUMBER = -1 };

struct cli_option {
    const char *name;  /* without the dashes */
    const char *value; /* the name of its argument, or NULL for a flag */
    const char *help;  /* NULL for a spelling that help does not list */
    char letter;
    const char *means; /* the option that it is another spelling of */
};

#define OPTION_FORMAT {"format", "table|plain|json", "how to print the result"}

extern const struct cli_option cli_format_only[]; /* for a command with no other option */

enum format { FORMAT_TABLE, FORMAT_PLAIN, FORMAT_JSON };

struct cli {
    struct paths paths;
    uv_loop_t loop;
    struct control *control; /* once something has been asked */
    const struct cli_command *command;
    struct strv option_names, option_values; /* in step; a flag's value is "" */
    struct strv words;                       /* the arguments that are no options */
    struct strv rest;                        /* those after "--", for a command that takes them */
    enum format format;
    bool interrupted;
    struct error error; /* printed when the command returns a failure */
};

struct cli_command {
    const char *name; /* one word or two */
    const char *usage;
    const char *summary;
    int least_words, most_words;
    const struct cli_option *options; /* ends with {0}; may be NULL */
    int (*run)(struct cli *cli);      /* returns the exit status */
    bool takes_rest; /* a command to run: after "--", or from the first word past `most_words` */
    bool is_default; /* of its group: what the first word alone does */
};

/* commands.c: the commands by subject. Each list ends with NULL. */
struct cli_group {
    const char *title;
    const struct cli_command *const *commands;
};

extern const struct cli_group cli_groups[];             /* ends with {0} */
const struct cli_command *cli_command_at(size_t index); /* NULL past the last */

/* args.c */
bool cli_parse(struct cli *cli, int argc, char **argv); /* what follows the command's name */
bool cli_flag(const struct cli *cli, const char *name);
const char *cli_value(const struct cli *cli, const char *name); /* the last given, or NULL */
void cli_values(const struct cli *cli, const char *name, struct strv *values);
int cli_usage_error(struct cli *cli, const char *format, ...) PRINTF(2, 3); /* EXIT_USAGE */

/* help.c */
void cli_print_help(const char *group); /* NULL for every command */
void cli_print_command_help(const struct cli_command *command);

/* call.c */
bool cli_connect(struct cli *cli, struct error *error); /* starts the server if need be */
/*
 * Connects, asks and waits. Shows progress and the result's notes. Ctrl+C cancels the job. Takes
 * `args`. NULL if it failed, with cli->error set.
 */
json_t *cli_call(struct cli *cli, const char *op, json_t *args);
json_t *cli_call_branch(struct cli *cli, const char *op); /* for the first word, as "branch" */
/* Does so for each branch in cli->words, with `args` beside "branch", going on after a failure. */
int cli_call_each(struct cli *cli, const char *op, const json_t *args, const char *past_tense);
void cli_report_error(struct cli *cli); /* prints and clears cli->error */
bool cli_is_interactive(void);
bool cli_confirm(const char *format, ...) PRINTF(1, 2);
