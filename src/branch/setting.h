/*
 * What a feature keeps with each branch: a struct of its own, stored under a key of the record's
 * "settings", or in memory alone. Keys that no feature knows are a later release's, and are kept.
 */
#pragma once

#include "base/codec.h"

struct branch;
struct core;

/* Which copies of a branch get the setting. */
enum setting_reach {
    SETTING_OWN = 1,    /* nobody: it names this very branch's machines, ports, pane or agent */
    SETTING_WITH_FILES, /* the branch in the trash that holds the files which a rollback replaced */
    SETTING_INHERITED,  /* that one, and a branch that is made as a copy of this one */
};

struct setting {
    const char *key; /* NULL if it is not stored */
    const struct codec *(*codec)(void);
    enum setting_reach reach;
    int version; /* if it stores one: the newest that we read. A newer value is left as it is */
    bool bare;   /* the struct has one member, named like the key, and the value is that alone */
    size_t size; /* in place of a codec, for one that is not stored */
    void (*free)(void *value); /* optional: frees the members that no codec lists */
};

/* The branch's struct, which is zero if nothing was stored. branch_save() stores any change. */
void *setting_get(const struct branch *branch, const struct setting *setting);
void setting_clear(struct branch *branch, const struct setting *setting);
bool setting_is_newer(const struct branch *branch, const struct setting *setting);

/* For the branch's own code. */
struct setting_set *setting_set_new(void);
void setting_set_free(struct setting_set *set);
json_t *setting_set_write(const struct branch *branch); /* the branch keeps it */
void setting_set_read(struct branch *branch, const json_t *stored);
/* Clears every setting whose reach is less than `reach`. */
void setting_set_narrow(struct branch *copy, enum setting_reach reach);
