#include "engine/local/vm/watch.h"

#include "base/file.h"
#include "base/proc.h"
#include "base/sock.h"
#include "base/text.h"
#include "engine/local/common/kvm.h"
#include "engine/local/common/rootfs.h"
#include "engine/local/vm/inodes.h"
#include "link/carrier.h"
#include "link/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILES_SOCKET STAGE "/files"

enum { EMULATED_BOOT_SECONDS = 300 };
enum {
    AT_QEMU,
    AT_VIRTIOFSD,
    AT_CONSOLE,
    AT_MESSAGES,
    AT_KVM_TRAP,
    AT_INODE_TRAP,
    AT_DEADLINE,
    AT_SIGNALS,
    AT_LISTENER,
    AT_CARRIER,
    AT_END = AT_CARRIER + CARRIER_FDS
};

struct watch {
    struct vm *vm;
    pid_t qemu, virtiofsd;
    struct pollfd fds[AT_END]; /* those before AT_SIGNALS are its own */
    struct carrier carrier;
    struct buf messages; /* of the two programs */
    bool greeted, overdue;
};

static int kvm_trap_open(void)
{
    return jail_trap(SYS_openat, O_ACCMODE, O_RDWR);
}

static int pidfd_of(pid_t pid)
{
    return pid > 0 ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
}

/* Returns the program's end, and gives ours, which does not block. */
static int open_pair(int *ours)
{
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *ours = ends[0];
    return ends[1];
}

/* Returns QEMU's connection to it. */
static int start_virtiofsd(struct watch *watch, int messages, struct error *error)
{
    AUTO_FD int listener = sock_listen(FILES_SOCKET, error);
    AUTO_FD int connection = listener < 0 ? -1 : sock_connect(FILES_SOCKET, error);
    if (connection < 0 || fcntl(listener, F_SETFL, 0) < 0)
        return -1;
    AUTO_STRV struct strv argv = {0};
    command_for_virtiofsd(&watch->vm->shape, &argv);
    struct jail jail = {strv_list(&argv),
                        LIST(STAGE "/root", COMMAND_SHARE "/root", STAGE "/storage",
                             COMMAND_SHARE "/storage", STAGE "/modules", COMMAND_SHARE "/modules",
                             STAGE "/helper", COMMAND_SHARE "/helper"),
                        (const int[]){listener, -1},
                        messages,
                        watch->vm->map,
                        watch->vm->shape.old_virtiofsd ? inodes_open_trap : NULL,
                        &watch->fds[AT_INODE_TRAP].fd};
    watch->virtiofsd = jail_start(&jail, error);
    return watch->virtiofsd > 0 ? file_take(&connection) : -1;
}

static bool start_programs(struct watch *watch, struct error *error)
{
    const struct vm *vm = watch->vm;
    bool whole = vm->shape.hostname;
    AUTO_FD int messages = open_pair(&watch->fds[AT_MESSAGES].fd);
    AUTO_FD int console = open_pair(&watch->fds[AT_CONSOLE].fd);
    AUTO_FD int port = whole ? open_pair(&watch->carrier.port) : -1;
    if (messages < 0 || console < 0 || (whole && port < 0))
        return error_errno(error, "cannot create a socket");
    AUTO_FD int files = whole ? start_virtiofsd(watch, messages, error) : -1;
    if (whole && files < 0)
        return false;
    AUTO_STRV struct strv argv = {0};
    command_for_qemu(&vm->shape, &argv);
    struct jail jail = {
        strv_list(&argv),
        LIST(vm->kernel, COMMAND_KERNEL, whole ? STAGE "/initrd" : NULL, COMMAND_RAM_DISK),
        (const int[]){console, port, files, vm->tap, -1},
        messages,
        .open_trap = vm->shape.emulated ? NULL : kvm_trap_open,
        .trap = &watch->fds[AT_KVM_TRAP].fd};
    watch->qemu = jail_start(&jail, error);
    watch->fds[AT_QEMU].fd = pidfd_of(watch->qemu);
    watch->fds[AT_VIRTIOFSD].fd = pidfd_of(watch->virtiofsd);
    return watch->qemu > 0;
}

static int start_deadline(const struct vm_shape *shape)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    struct itimerspec due = {
        .it_value = {shape->emulated ? EMULATED_BOOT_SECONDS : KVM_BOOT_SECONDS}};
    timerfd_settime(timer, 0, &due, NULL);
    return timer;
}

static void on_control(struct carrier *carrier, const struct frame *frame)
{
    struct watch *watch = carrier->user;
    if (frame->type != CARRIER_HELLO)
        return;
    carrier_attach(carrier, -1, carrier->number);
    carrier_send(carrier, CARRIER_ECHO, frame->payload, frame->length);
    if (watch->vm->stopping)
        carrier_send(carrier, CARRIER_POWER_OFF, NULL, 0);
    watch->greeted = true;
    file_close(&watch->fds[AT_DEADLINE].fd);
    if (!watch->vm->started)
        file_write_fd(GUEST_STARTED_FD, "{}\n", 3);
    watch->vm->started = true;
}

static void accept_link(struct carrier *carrier)
{
    int fd = accept4(GUEST_LISTEN_FD, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    carrier_attach(carrier, fd, carrier->number + 1);
    carrier_send(carrier, CARRIER_OPEN, NULL, 0);
}

/* Returns whether it read anything. */
static bool read_text(struct watch *watch, int at)
{
    char bytes[16384];
    ssize_t got = read(watch->fds[at].fd, bytes, sizeof bytes);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        file_close(&watch->fds[at].fd);
    if (got <= 0)
        return false;
    if (at == AT_MESSAGES)
        proc_add_tail(&watch->messages, bytes, got);
    else
        console_add(&watch->vm->console, bytes, got);
    return true;
}

/* QEMU does not exit when its guest halts. */
static bool has_halted(const struct vm *vm)
{
    static const char mark[] = "reboot: System halted\n";
    const struct buf *text = &vm->console.text;
    return text->length - vm->console.boot >= strlen(mark) &&
           text_equal(text->data + text->length - strlen(mark), mark);
}

/* Returns whether the machine goes on. */
static bool run_once(struct watch *watch)
{
    struct vm *vm = watch->vm;
    struct pollfd *fds = watch->fds;
    fds[AT_SIGNALS].fd = vm->signals;
    fds[AT_LISTENER].fd = watch->greeted ? GUEST_LISTEN_FD : -1;
    carrier_prepare(&watch->carrier, &fds[AT_CARRIER]);
    if (poll(fds, AT_END, -1) < 0)
        return errno == EINTR;
    if (watch->carrier.port >= 0 && !carrier_work(&watch->carrier, &fds[AT_CARRIER]))
        carrier_close(&watch->carrier);
    if (fds[AT_LISTENER].revents)
        accept_link(&watch->carrier);
    for (int at = AT_CONSOLE; at <= AT_MESSAGES; at++)
        if (fds[at].revents)
            read_text(watch, at);
    if (fds[AT_KVM_TRAP].revents & POLLIN)
        kvm_answer_open(fds[AT_KVM_TRAP].fd, vm->kvm);
    if (fds[AT_INODE_TRAP].revents & POLLIN)
        inodes_answer(fds[AT_INODE_TRAP].fd);
    for (int at = AT_KVM_TRAP; at <= AT_INODE_TRAP; at++)
        if (fds[at].revents & POLLHUP)
            file_close(&fds[at].fd);
    struct signalfd_siginfo signal;
    if (fds[AT_SIGNALS].revents && read(vm->signals, &signal, sizeof signal) > 0) {
        vm->stopping = true;
        carrier_send(&watch->carrier, CARRIER_POWER_OFF, NULL, 0);
    }
    watch->overdue = fds[AT_DEADLINE].revents && !watch->greeted;
    return !fds[AT_QEMU].revents && !fds[AT_VIRTIOFSD].revents && !watch->overdue &&
           !has_halted(vm);
}

static void end_program(pid_t pid)
{
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        waitpid(pid, NULL, 0);
}

static bool explain_failure(struct watch *watch, struct error *error)
{
    const struct vm *vm = watch->vm;
    if (watch->overdue && !vm->shape.emulated)
        return kvm_explain_hang(error);
    if (watch->overdue)
        return error_set(error, "Emulation needs a core to itself; KVM is far faster.",
                         "the emulated machine did not start within %d seconds",
                         EMULATED_BOOT_SECONDS);
    AUTO_FREE char *complaint = console_complaint(&vm->console);
    if (*complaint)
        return error_set(error, "Check `vm.kernel` in config.yaml; a low --memory can do this too.",
                         "the virtual machine could not boot: %s", complaint);
    proc_error(&(struct proc_result){1, .err = watch->messages},
               "the virtual machine could not start", error);
    if (!error->remedy)
        error->remedy = mem_strdup(vm->shape.emulated ? "Run `coppice doctor`."
                                                      : "Run `coppice doctor`." KVM_OR_EMULATE);
    return false;
}

bool watch_boot(struct vm *vm, enum ending *ending, struct error *error)
{
    static const enum ending endings[] = {[CONSOLE_RUNNING] = ENDING_KILLED,
                                          [CONSOLE_OFF] = ENDING_CLEAN,
                                          [CONSOLE_REBOOTED] = ENDING_NONE,
                                          [CONSOLE_PANICKED] = ENDING_PANIC};
    struct watch watch = {vm, .carrier = {-1, -1, on_control, &watch}};
    for (int at = 0; at < AT_END; at++)
        watch.fds[at] = (struct pollfd){-1, POLLIN};
    watch.fds[AT_DEADLINE].fd = start_deadline(&vm->shape);
    vm->console.boot = vm->console.text.length;
    bool ok = start_programs(&watch, error);
    while (ok && run_once(&watch))
        continue;
    end_program(watch.qemu);
    end_program(watch.virtiofsd);
    while (read_text(&watch, AT_CONSOLE) || read_text(&watch, AT_MESSAGES))
        continue;
    *ending = endings[console_fate(&vm->console)];
    bool came_up = vm->shape.hostname ? watch.greeted : *ending == ENDING_PANIC;
    ok = ok && (came_up || explain_failure(&watch, error));
    if (*ending == ENDING_KILLED) /* then only the programs can say why */
        console_add(&vm->console, watch.messages.data, watch.messages.length);
    for (int at = 0; at < AT_SIGNALS; at++)
        file_close(&watch.fds[at].fd);
    carrier_close(&watch.carrier);
    buf_free(&watch.messages);
    return ok;
}
