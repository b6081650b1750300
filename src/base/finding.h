/* The outcome of one of doctor's checks, as it is reported. */
#pragma once

#include "base/codec.h"
#include "base/error.h"

#include <jansson.h>

enum finding_level { FINDING_OK, FINDING_NOTE, FINDING_WARN, FINDING_FAIL };
static const char *const finding_level_names[] = {"ok", "note", "warn", "fail"};

struct finding {
    enum finding_level level;
    const char *label, *detail, *remediation;
};
CODEC(finding, ENUM(level, finding_level_names), FIELD(label), FIELD(detail), FIELD(remediation));

/* Appends to the array `findings`: `good` if `problem` is empty, else the problem at `level`. */
void finding_add(json_t *findings, const char *label, const char *good, enum finding_level level,
                 const struct error *problem);

void finding_add_program(json_t *findings, const char *name, const char *package,
                         const char *purpose, enum finding_level level);
