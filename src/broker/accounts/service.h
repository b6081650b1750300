/*
 * A service that takes a credential, as JSON, made from a tool's `proxy` block:
 *
 *   name, tool    its namespace, and the tool that brings it
 *   model         true for a model's API
 *   settings      [{name, description, secret, value, names_host}]
 *   auth          [{rules, type, token, username, password, name, value, list, model, withheld}]
 *   placeholders  [{env, prefix}]
 *   stand_ins     the values that the tool's own `env` gives, which count as placeholders too
 *
 * login.h adds more for some accounts. An auth entry may then have "endings", one of which must end
 * the path, and "headers", which replace the guest's; an empty one is only dropped.
 *
 * An account gives the settings that have no value. service_hosts.h explains "list".
 */
#pragma once

#include "template/recipe.h"

#include <jansson.h>

/* How a token from `claude setup-token` begins. */
#define SERVICE_SUBSCRIPTION_PREFIX "sk-ant-oat"

/* Each returns an array. */
json_t *services_built_in(void);
json_t *services_all(const struct catalog *catalog);
/* Those of its tools and its `accounts`, each with the "account" that it pins, if any. */
json_t *services_declared(const struct recipe *recipe, struct error *error);

/* By its name or its tool's. The error lists the choices. */
json_t *services_find(const json_t *services, const char *name, struct error *error);
/* Adds NAME=PLACEHOLDER for each variable. */
void service_add_placeholders(const json_t *service, const char *proof, bool subscription,
                              struct strv *variables);
/* Gives a service that an older release stored the limits that `built_in`, or NULL, has gained. */
void service_catch_up(json_t *service, const json_t *built_in);
