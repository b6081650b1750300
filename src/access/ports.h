/* The forwards and grants that the user has asked for. They are stored with their branch. */
#pragma once

#include "access/port_mapping.h"

struct ports {
    struct port_mapping **all;
    size_t count;
};

extern const struct setting ports_setting, ports_wanted_setting;

void ports_open(struct ports *ports, struct core *core);
void ports_describe(const struct ports *ports, const struct branch *branch, json_t *listing);
/* Loads a restored branch's mappings, except any whose host port is taken. Idempotent. */
void ports_adopt(struct ports *ports, struct branch *branch);
void ports_close(struct ports *ports);
/* Follows a branch's state, or every branch's for NULL, and tries again what has failed. */
void ports_update(struct ports *ports, const struct branch *branch);
void ports_forget(struct ports *ports, const struct branch *branch);

/*
 * Both return the mapping, which may have been there already. With `host_port` 0, a forward takes
 * the same number if that is free, and else any. `listeners` is what listeners_ask() found.
 */
struct port_mapping *ports_forward(struct ports *ports, struct branch *branch, int port,
                                   int host_port, struct error *error);
struct port_mapping *ports_grant(struct ports *ports, struct branch *branch, int port,
                                 int host_port, const json_t *listeners, struct error *error);
/* A template's `ports`. A branch and each copy of it forward them once, as soon as they are made.
 */
void ports_want(struct branch *branch, const struct strv *specs);
void ports_forward_wanted(struct ports *ports, struct branch *branch);
/* `number` is the branch's port for a forward, and the host's for a grant. */
bool ports_remove(struct ports *ports, struct branch *branch, bool grant, int number,
                  struct error *error);

/* Appends a row for each listener and each mapping of the branch, by port. */
void ports_list(const struct ports *ports, const struct branch *branch, const json_t *listeners,
                json_t *rows);
