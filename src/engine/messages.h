/* What listings say of hosts, and of the machines on other hosts than this one. */
#pragma once

#include "base/codec.h"

enum host_health { HOST_CONNECTING, HOST_ONLINE, HOST_SLOW, HOST_RECONNECTING, HOST_OFFLINE };
static const char *const host_health_names[] = {"connecting", "online", "slow", "reconnecting",
                                                "offline"};

/* Every host has these. */
struct host_summary {
    const char *name, *engine;
    enum host_health health;
    int branches;
};
CODEC(host_summary, FIELD(name), FIELD(engine), ENUM(health, host_health_names), FIELD(branches));

/* A remote host adds these, and overrides the engine and the health. */
struct remote_host {
    const char *engine, *address;
    enum host_health health;
    const char *problem, *remedy;
    struct maybe_int round_trip_ms;
    const char *version, *architecture, *project, *pool;
    struct maybe_bool vm;
    struct strv members;
};
CODEC(remote_host, FIELD(engine), FIELD(address), ENUM(health, host_health_names), FIELD(problem),
      FIELD(remedy), FIELD(round_trip_ms), FIELD(version), FIELD(architecture), FIELD(project),
      FIELD(pool), FIELD(vm), FIELD(members));

struct remote_machine {
    const char *instance, *member;
    const char *obstacle; /* why it cannot be used */
};
CODEC(remote_machine, FIELD(instance), FIELD(member), FIELD(obstacle));

/* "host.add", "host.remove" and "host.list". The rest are for the first. */
struct host_request {
    const char *name;
    bool replace, force;
    json_t *agent; /* the path of the user's SSH agent, as record_pack_bytes() has it */
    const char *address, *token, *fingerprint, *certificate, *key, *project, *pool, *network;
    json_t *whole;
};
CODEC(host_request, FIELD(name), FIELD(replace), FIELD(force), FIELD(agent), FIELD(address),
      FIELD(token), FIELD(fingerprint), BYTES(certificate), BYTES(key), FIELD(project), FIELD(pool),
      FIELD(network), SOURCE(whole));
