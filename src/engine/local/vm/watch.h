/* One boot of a virtual machine, from the start of QEMU and virtiofsd until both have gone. */
#pragma once

#include "engine/local/common/ending.h"
#include "engine/local/vm/command.h"
#include "engine/local/vm/console.h"

/* What lasts from one boot to the next. Descriptors are -1 where there is none. */
struct vm {
    struct vm_shape shape;
    const struct idmap *map;
    const char *kernel; /* its image */
    int kvm, tap;
    int signals; /* readable when it is asked to shut down */
    struct console console;
    bool started;  /* the server has been told so */
    bool stopping; /* it was asked to */
};

/*
 * Sets *ending, to ENDING_NONE if the guest has asked for a reboot. Fails, with the cause, if the
 * helper never came to run; a kernel alone only has to come as far as its panic.
 */
bool watch_boot(struct vm *vm, enum ending *ending, struct error *error);
