/*
 * The command line. Each command is a constant entry and one function, in cmd_*.c; help comes from
 * the entries. Results go to stdout and all else to stderr.
 */
#pragma once

#include "base/strv.h"
#include "cli/output.h"
#include "client/listing.h"
#include "control/control.h"

enum { EXIT_USAGE = 2 };

struct cli_option {
    const char *name;  /* without the dashes */
    const char *value; /* the name of its argument, or NULL for a flag */
    const char *help;  /* NULL for a spelling that help does not list */
    char letter;
    const char *means; /* the option that it is another spelling of */
};

#define OPTION_FORMAT {"format", "table|plain|json", "how to print the result"}

extern const struct cli_option cli_format_only[]; /* for a command with no other option */

struct cli {
    struct paths paths;
    uv_loop_t loop;
    struct control *control; /* once something has been asked */
    const struct cli_command *command;
    struct strv option_names, option_values; /* in step; a flag's value is "" */
    struct strv words;                       /* the arguments that are no options */
    struct strv rest;                        /* those after "--", for a command that takes them */
    char *typed;  /* the first word, before a branch's name in it was tidied */
    char *folder; /* the current one */
    enum format format;
    bool interrupted;
    struct error error; /* printed when the command returns a failure */
};

/* Each cmd_*.c has a table of these, which ends with {0}. The first that fits a line is taken. */
struct cli_command {
    const char *name; /* one word or two */
    /* It also decides what is accepted: WORD, [WORD], WORD..., and last, -- COMMAND... */
    const char *usage;
    const char *summary;              /* "" keeps it out of the help */
    int (*run)(struct cli *cli);      /* returns the exit status */
    const struct cli_option *options; /* ends with {0}; may be NULL */
    bool is_default;                  /* of its group: what the first word alone does */
    const char *heading;              /* in the help, over this command and those after it */
};

extern const struct cli_command *const cli_tables[]; /* generated from local.mk; ends with NULL */

/* args.c */
bool cli_parse(struct cli *cli, int argc, char **argv); /* what follows the command's name */
/* The option that an argument such as "--from=x" or "-y" names, or NULL. */
const struct cli_option *cli_option_named(const struct cli_command *command, const char *arg);

struct arity {
    size_t least, most; /* words */
    bool rest;          /* a command to run: after "--", or from the first word past the most */
};
struct arity cli_arity(const struct cli_command *command);
bool cli_flag(const struct cli *cli, const char *name);
const char *cli_value(const struct cli *cli, const char *name);  /* the last given, or NULL */
struct strv cli_values(const struct cli *cli, const char *name); /* the caller frees them */
const char *cli_word(const struct cli *cli, size_t index);       /* NULL past the last */
int cli_usage_error(struct cli *cli, const char *format, ...) PRINTF(2, 3); /* EXIT_USAGE */

/* help.c */
const struct cli_command *cli_command_at(size_t index); /* NULL past the last */
void cli_print_help(const char *group);                 /* NULL for every command */
void cli_print_command_help(const struct cli_command *command);

/* call.c */
bool cli_connect(struct cli *cli, struct error *error); /* starts the server if need be */
/*
 * Connects, asks and waits. Shows progress and the result's notes. Ctrl+C cancels the job. Takes
 * `args`. NULL if it failed, with cli->error set.
 */
json_t *cli_call(struct cli *cli, const char *op, json_t *args);
/* The same, for a result that lists things. It is all zero if the call failed. */
struct listings cli_list(struct cli *cli, const char *op, json_t *args);
#define LISTED(name, ...) \
    __attribute__((cleanup(listing_release))) struct listings(name) = cli_list(__VA_ARGS__)
json_t *cli_call_branch(struct cli *cli, const char *op); /* for the first word, as "branch" */
/* Prints a result, or with `key` that member of it. Takes the result, and returns the status. */
int cli_print(const struct cli *cli, json_t *result, const char *key, const struct column *columns);
/* Calls `op` for each branch in cli->words, going on after a failure. Takes `args`. */
int cli_call_each(struct cli *cli, const char *op, json_t *args, const char *past_tense);
/* On that pane, or on those branches' panes, if either is given. It returns only if it fails. */
int cli_become_dashboard(struct cli *cli, int pane, const struct strv *branches);
/* Runs a program at the user's terminal, and returns its status. `out` gets its stdout, if given.
 */
int cli_run(const char *const *argv, struct buf *out);
bool cli_edit(const char *path, struct error *error); /* in the user's editor */
void cli_pair_checkout(struct cli *cli); /* finds the one that we are in again, if it has moved */
void cli_report_error(struct cli *cli);  /* prints and clears cli->error */
bool cli_is_interactive(void);
bool cli_confirm(const char *format, ...) PRINTF(1, 2);
