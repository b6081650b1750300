/* The actions that a recipe's tools offer in a branch, with their variables filled in. */
#pragma once

#include "template/recipe.h"

/* What ${name}, ${ip} and ${parent} stand for. NULL is empty. */
struct offer_branch {
    const char *name, *ip, *parent;
};

struct offer {
    const struct tool_action *action;
    const struct install *install;
    const struct repo *repo;    /* with `expand: repos`; else NULL */
    enum tool_action_type type; /* the action's, but a link that is not http(s) is only copied */
    char *reference;            /* TOOL:ID, then :REPOSITORY; an action's number stands for no id */
    char *label;                /* safe to print */
    char *text;                 /* the URL, script or text; NULL if there is a problem */
    struct error problem;
};

/* Owns the offers, which point into the recipe. {0} is empty. */
struct offers {
    struct offer *items;
    size_t count;
};

#define AUTO_OFFERS __attribute__((cleanup(tool_action_free)))

void tool_action_list(const struct recipe *recipe, const struct offer_branch *branch,
                      struct offers *offers);
/* Takes a reference, or a leading part of one that leaves no choice, such as the tool's name. */
const struct offer *tool_action_find(const struct offers *offers, const char *reference,
                                     struct error *error);
/* Whether the reference names an action of the recipe, leaving at most a choice of repository. */
bool tool_action_check(const struct recipe *recipe, const char *reference, struct error *error);
void tool_action_free(struct offers *offers);
