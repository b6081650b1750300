/* Named lists of rules, from presets.yaml. Each function adds to a JSON array, with no repeats. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#include <jansson.h>

/* Adds the preset of that name, or else the one rule that `text` is, in its usual spelling. */
bool preset_expand(const char *text, json_t *rules, struct error *error);
void preset_add_implied(const struct strv *tools, const struct strv *packages, json_t *rules);

void preset_add_rule(json_t *rules, const char *rule); /* nothing for NULL */
bool preset_remove_rule(json_t *rules, const char *rule);
void preset_add_rules(json_t *rules, const json_t *more);
