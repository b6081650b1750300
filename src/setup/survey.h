/* Applying the rules to a checkout's files. It reads them, and runs nothing. */
#pragma once

#include "setup/rules.h"

/* A rule that fits a folder. */
struct part {
    const struct setup_rule *rule;
    char *folder;   /* with a final slash, or "" for the top */
    char *evidence; /* the file that it fits by */
    bool has_test;
};

struct needed_tool {
    const char *name, *parameter;
    char *value, *evidence; /* NULL if the project names no version */
};

/* It points into the rules. */
struct survey {
    ARRAY_OF(struct part) parts;
    ARRAY_OF(struct needed_tool) tools;
    struct strv passed_over; /* folders, past the most that are set up */
    char *unreadable;        /* a note on the first file that is broken, or NULL */
};

#define AUTO_SURVEY __attribute__((cleanup(survey_free)))

/* `files` are paths below `root`. Those more than two folders down do not count. */
struct survey survey_take(const struct setup_rules *rules, const char *root,
                          const struct strv *files);
void survey_free(struct survey *survey);
