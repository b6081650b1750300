/* What could come next on a command line, worked out from the commands' entries. */
#pragma once

#include "cli/cli.h"

/* Lines that ask the shell to offer these too. */
#define COMPLETE_FILES ":files"
#define COMPLETE_FOLDERS ":folders"

struct completion {
    const struct paths *paths;
    const char *typed;  /* the start of the word */
    const char *lead;   /* what comes before that in the same word: "--from=" */
    const char *branch; /* the command's first argument, or NULL */
    struct strv lines;  /* "WORD" or "WORD\tDESCRIPTION" */
};

/* completion.c. `words` follow the program's name; the last is the one being typed. */
void completion_find(struct completion *completion, const struct strv *words);
void completion_offer(struct completion *completion, const char *word, const char *description);

/* completion_names.c: what a word of a usage line, such as BRANCH or "a|b", stands for. */
void completion_offer_names(struct completion *completion, const char *command, const char *word);
