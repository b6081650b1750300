/*
 * A schema is a table that ties YAML keys to the members of a record. Reading, freeing and
 * fingerprinting all follow it, so a new key is one member and one row.
 */
#pragma once

#include "template/definition.h"

enum { SCHEMA_MAX_ITEMS = 1000 }; /* in one list or map */

enum field_kind {
    FIELD_TEXT,        /* char * */
    FIELD_BOOL,        /* bool */
    FIELD_NUMBER,      /* long */
    FIELD_THOUSANDTHS, /* long, of a positive number that may have a fraction */
    FIELD_SIZE,        /* uint64_t */
    FIELD_CHOICE,      /* an enum, in the order of `choices` */
    FIELD_TEXTS,       /* struct strv */
    FIELD_PAIRS,       /* struct pairs */
    FIELD_RECORD,      /* a record of `schema` */
    FIELD_LIST,        /* ARRAY_OF() such records */
    FIELD_NAMED,       /* the same, written as a map whose keys fill each record's first field */
};

enum field_flag {
    FIELD_REQUIRED = 1,
    FIELD_VERBATIM = 2,  /* may be empty or hold control characters */
    FIELD_UNBUILT = 4,   /* a change needs no rebuild */
    FIELD_UNORDERED = 8, /* the order of its texts means nothing */
    FIELD_HIDDEN = 16,   /* has no key in the file: only a short form fills it */
    FIELD_POSITIVE = 32,
};

/* Brings text into its one spelling and returns NULL, or returns what it must be instead. */
typedef const char *field_tidy(char **text);

struct schema_field {
    const char *key;
    enum field_kind kind;
    size_t offset;
    unsigned flags;
    field_tidy *tidy; /* for text, each of the texts, or each pair's value */
    const char *const *choices;
    const struct schema *schema;
};

struct schema {
    size_t size;
    const struct schema_field *fields; /* ends with a NULL key */
    /* Optional. Reads a short form, and returns false if the node is not in one. */
    bool (*read_short)(void *record, const struct yaml_node *node, struct diagnostics *found);
    /* Optional. Fills in defaults and checks across fields, once all were read without error. */
    void (*finish)(void *record, struct diagnostics *found);
};

void schema_read(const struct schema *schema, const struct yaml_node *node, void *record,
                 struct diagnostics *found);
void schema_read_field(const struct schema_field *field, const struct yaml_node *node, void *record,
                       struct diagnostics *found);
void schema_free(const struct schema *schema, void *record);
/* Appends what of the record goes into a build, in a form that its spelling does not affect. */
void schema_describe(const struct schema *schema, const void *record, struct buf *out);

bool schema_has_key(const struct schema *schema, const char *key);
/* Whether a record's node, which may be NULL, gives the key a value. */
bool schema_given(const struct yaml_node *node, const char *key);
