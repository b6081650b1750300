/* The ways into a branch: commands, copies and ports. ssh's requests only name the branch. */
#pragma once

#include "base/codec.h"

/* "exec"; see exec.h for what follows its answer. */
struct exec_request {
    const char *branch;
    struct strv argv, env;
    const char *workdir;
    bool root, login;
    bool start;     /* the branch, if it is stopped */
    int cols, rows; /* of a terminal; 0 for none */
};
CODEC(exec_request, FIELD(branch), FIELD(argv), FIELD(env), BYTES(workdir), FIELD(root),
      FIELD(login), FIELD(start), FIELD(cols), FIELD(rows));

/* "branch.copy". */
struct cp_request {
    const char *branch;
    const char *host_path;  /* absolute */
    const char *guest_path; /* absolute, or from the branch's work folder */
    bool inward, root;
};
CODEC(cp_request, FIELD(branch), BYTES(host_path), BYTES(guest_path), FIELD(inward), FIELD(root));

/* "port.list", which may name no branch; "port.forward", ".close", ".grant" and ".revoke". */
struct port_request {
    const char *branch;
    int port, host_port;
};
CODEC(port_request, FIELD(branch), FIELD(port), FIELD(host_port));

enum port_kind { PORT_PRIVATE, PORT_FORWARD, PORT_GRANT };
static const char *const port_kind_names[] = {"private", "forward", "grant"};

/* An item of "ports" in a branch's listing, and without the problem, in its record. */
struct mapped_port {
    enum port_kind kind;
    int port, host_port;
    const char *problem;
};
CODEC(mapped_port, ENUM(kind, port_kind_names), FIELD(port), OR_NULL(host_port), FIELD(problem));

/* An item of "ports" in the result of "port.list". */
struct port_listing {
    const char *branch;
    struct mapped_port mapping;
    bool listening;
    const char *address, *program;
};
CODEC(port_listing, FIELD(branch), FLAT(mapping, mapped_port), FIELD(listening), FIELD(address),
      FIELD(program));

struct port_list {
    struct port_listing *ports;
    size_t count;
};
CODEC(port_list, ARRAY(ports, count, port_listing));

/* "branch.processes". The texts are safe to show. */
struct listed_process {
    int pid, parent, threads;
    const char *user, *state, *command;
    int64_t cpu_ms, memory;
    int64_t started; /* tells it from a later one with that id */
};
CODEC(listed_process, FIELD(pid), FIELD(parent), FIELD(threads), FIELD(user), FIELD(state),
      FIELD(command), FIELD(cpu_ms), FIELD(memory), FIELD(started));

struct process_list {
    struct listed_process *processes; /* by id */
    size_t count;
};
CODEC(process_list, ARRAY(processes, count, listed_process));

/* "branch.signal". */
struct signal_request {
    const char *branch;
    int pid;
    bool kill; /* rather than ask it to end */
};
CODEC(signal_request, FIELD(branch), FIELD(pid), FIELD(kill));
