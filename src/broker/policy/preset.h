/* Named lists of rules, from presets.yaml. Each function adds to a JSON array, with no repeats. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "broker/policy/policy.h"

#include <jansson.h>

/* Adds the preset of that name, or else the one rule that `text` is, in its usual spelling. */
bool preset_expand(const char *text, json_t *rules, struct error *error);
void preset_add_implied(const struct strv *tools, const struct strv *packages, json_t *rules);
/* Adds the presets for where the hosts that the policy reaches redirect to. */
void preset_add_following(const struct policy *policy, json_t *rules);
/* Adds the preset's rules that have no method or path, and its `whole`. False if it is none. */
bool preset_add_whole_hosts(const char *name, json_t *rules);

void preset_add_rule(json_t *rules, const char *rule); /* nothing for NULL */
bool preset_remove_rule(json_t *rules, const char *rule);
void preset_add_rules(json_t *rules, const json_t *more);
/* As preset_expand(), for a rule to ask by. That may also be ASK_GITHUB_WRITES. */
bool preset_expand_ask(const char *text, json_t *rules, struct error *error);
