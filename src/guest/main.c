/*
 * The guest helper: a static program that needs nothing from the system it runs in.
 *
 *   helper boot   as process 1: prepares the system, starts the helper, and becomes its init
 *   helper bare   as process 1: the helper alone, to read a stopped branch's files
 *   helper vm, helper vm-bare   the same two, as a virtual machine's process 1
 *   helper -q -- MODULE         as its kernel's modprobe
 *   helper link MODE N   in a system that Incus has booted; see attach.h
 *   helper host   on the host, as the user: owns the PTYs of host panes
 *   helper name N as root in a spare that has been claimed: sets the host name
 *   helper personal  as root in a new branch; see link/personal_order.h
 *   helper port   as root, for the branch's TCP ports; see port.h
 *   helper trust  as root, when the system's bundle of CAs has changed; see trust.h
 *   helper        as process 1: stands in for a base system's init; see attach.h
 */
#include "guest/attach.h"
#include "guest/boot.h"
#include "guest/identity.h"
#include "guest/personal.h"
#include "guest/port.h"
#include "guest/serve.h"
#include "guest/trust.h"
#include "guest/vm.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *mode = argc == 2 ? argv[1] : "";
    signal(SIGPIPE, SIG_IGN);
    if (argc == 3 && strcmp(argv[1], "name") == 0)
        return identity_assume(argv[2]);
    if (argc > 2 && strcmp(argv[1], "port") == 0)
        return port_main(argc - 2, argv + 2);
    if (argc == 4 && strcmp(argv[1], "link") == 0)
        return attach_link(argv[2], argv[3]);
    if (argc == 1 && getpid() == 1)
        return attach_stand_in();
    if (strcmp(mode, "trust") == 0)
        return trust_refresh();
    if (strcmp(mode, "personal") == 0)
        return personal_main();
    if (strcmp(mode, "host") == 0)
        return serve(SERVE_HOST, -1);
    if (strcmp(mode, "boot") == 0 || strcmp(mode, "bare") == 0)
        return boot(strcmp(mode, "bare") == 0);
    if (getpid() == 1 && (strcmp(mode, "vm") == 0 || strcmp(mode, "vm-bare") == 0))
        return vm_boot(strcmp(mode, "vm-bare") == 0);
    if (argc == 4 && strcmp(argv[1], "-q") == 0)
        return vm_load_module(argv[3]);
    fputs("This is Coppice's helper. Coppice starts it; there is no need to.\n", stderr);
    return 2;
}
