/*
 * `coppice __engine VERB STORE ARG...`: the engine's work that needs a user namespace, which a
 * process cannot leave again. Each prints one line of JSON: its result, or {"error": ...}.
 */
#include "engine/engine.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/local/common/cgroup.h"
#include "engine/local/common/cores.h"
#include "engine/local/common/rootfs.h"
#include "engine/local/common/store.h"
#include "engine/local/compare.h"
#include "engine/local/layers/clone.h"
#include "engine/local/layers/size.h"
#include "engine/local/layers/tidy.h"
#include "engine/local/monitor.h"
#include "engine/local/unpack.h"
#include "engine/local/vm/machine.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct task {
    struct idmap map;
    char **args;
    json_t *result;
};

/* Its first argument is "alone" or "all". */
static bool run_size(struct task *task, struct error *error)
{
    bool alone = text_equal(task->args[0], "alone");
    struct strv ids = strv_borrow((const char *const *)task->args + 1);
    int64_t size = 0;
    bool ok = (!alone || tidy_layers(false, error)) && size_of_machines(&ids, alone, &size, error);
    json_object_set_new(task->result, "size", json_integer(size));
    return ok;
}

/* Nobody waits for this, nor for the next. That one takes a lock, so it must not starve. */
static bool run_measure(struct task *task, struct error *error UNUSED)
{
    setpriority(PRIO_PROCESS, 0, 19);
    for (char **id = task->args; *id; id++)
        json_object_set_new(task->result, *id, json_integer(size_of_changes(*id)));
    return true;
}

static bool run_tidy(struct task *task UNUSED, struct error *error)
{
    setpriority(PRIO_PROCESS, 0, 10);
    return tidy_layers(true, error);
}

static bool run_sweep(struct task *task UNUSED, struct error *error)
{
    return tidy_layers(false, error);
}

static bool run_remove(struct task *task, struct error *error)
{
    for (char **folder = task->args; *folder; folder++)
        if (!file_remove_tree(*folder, error))
            return false;
    return true;
}

static bool run_unpack(struct task *task, struct error *error)
{
    return unpack_archive(&task->map, task->args[1], task->args[0], error);
}

/* Marks an image whole. With a machine, its layer becomes the image's first. */
static bool run_seal(struct task *task, struct error *error)
{
    const char *image = task->args[0], *id = task->args[1];
    AUTO_FREE char *files = mem_printf("images/%s", image);
    AUTO_FREE char *parent = id ? store_machine_image(".", id, error) : NULL;
    if (id) {
        AUTO_FREE char *folder = mem_printf("machines/%s", id);
        if (!parent || !clone_into_image(id, image, error) || !file_remove_tree(folder, error))
            return false;
    }
    /* Else a power cut could leave empty files in an image that counts as whole. */
    AUTO_FD int store = open(".", O_RDONLY | O_CLOEXEC);
    if (syncfs(store) < 0)
        return error_errno(error, "cannot write the template's files to the disk");
    return store_save_image(".", image, parent, size_of_tree(files), error);
}

/* It must not freeze a machine once the next server has thawed what a crash left frozen. */
static bool run_clone(struct task *task, struct error *error)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    json_auto_t *json = json_loads(task->args[0], 0, NULL);
    PARSED(layer_clone, request, json);
    return clone_machine(&request, error);
}

static bool run_compare(struct task *task, struct error *error)
{
    json_auto_t *request = json_loads(task->args[1], 0, NULL);
    return compare_machine(task->args[0], request, task->result, error);
}

/* Its arguments are "pause", "resume" or "remove", and the cgroups. */
static bool run_cgroups(struct task *task, struct error *error)
{
    json_auto_t *packed = json_loads(task->args[1], 0, NULL);
    AUTO_STRUCT(cgroups) cgroups;
    cgroups_unpack(packed, &cgroups);
    json_object_set_new(task->result, "memory_ran_out", json_boolean(cgroups_ran_out(&cgroups)));
    return text_equal(task->args[0], "remove")
               ? cgroups_remove(&cgroups, error)
               : cgroups_freeze(&cgroups, text_equal(task->args[0], "pause"), error);
}

static bool run_move(struct task *task, struct error *error UNUSED)
{
    cpu_set_t from = cores_parse(task->args[1]), to = cores_parse(task->args[2]);
    cores_move(task->args[0], &from, &to);
    return true;
}

static bool run_probe(struct task *task UNUSED, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("probe-%d", getpid());
    AUTO_STRV struct strv lowers = {0};
    strv_printf(&lowers, "%s/lower", folder);
    bool ok = file_make_dirs(lowers.items[0], 0700, error) && rootfs_stage(-1, NULL, error) &&
              rootfs_mount(folder, &lowers, error);
    umount(STAGE "/root");
    file_remove_tree(folder, NULL);
    return ok;
}

static bool run_monitor(struct task *task, struct error *error)
{
    json_auto_t *request = json_loads(task->args[0], 0, NULL);
    return monitor_run(&task->map, request, error);
}

static bool run_probe_vm(struct task *task, struct error *error)
{
    json_auto_t *request = json_loads(task->args[0], 0, NULL);
    return machine_probe(&task->map, request, error);
}

static const struct verb {
    const char *name;
    int least_args;
    bool (*run)(struct task *task, struct error *error);
} verbs[] = {
    {"measure", 0, run_measure},   {"remove", 0, run_remove},   {"unpack", 2, run_unpack},
    {"seal", 1, run_seal},         {"cgroups", 2, run_cgroups}, {"clone", 1, run_clone},
    {"probe", 0, run_probe},       {"monitor", 1, run_monitor}, {"size", 1, run_size},
    {"tidy", 0, run_tidy},         {"sweep", 0, run_sweep},     {"compare", 2, run_compare},
    {"probe-vm", 1, run_probe_vm}, {"move", 3, run_move},
};

static bool run_verb(int argc, char **argv, json_t *result, struct error *error)
{
    for (size_t i = 0; argc >= 2 && i < COUNT(verbs); i++) {
        if (!text_equal(argv[0], verbs[i].name) || argc - 2 < verbs[i].least_args)
            continue;
        struct task task = {.args = argv + 2, .result = result};
        if (chdir(argv[1]) < 0)
            return error_errno(error, "cannot enter %s", argv[1]);
        bool enters_later = verbs[i].run == run_monitor || verbs[i].run == run_probe_vm;
        /* As the owner of a machine's namespace we may move its threads; from another, not. */
        bool stays_outside = verbs[i].run == run_move;
        bool entered = idmap_load(".", &task.map, error) &&
                       (enters_later || stays_outside || idmap_enter_outer(&task.map, error));
        /* A start that could not make a namespace leaves cgroups; removing those needs none. */
        return (entered || verbs[i].run == run_cgroups) && verbs[i].run(&task, error);
    }
    return error_set(error, NULL, "this command is for Coppice's own use");
}

int engine_subprocess(int argc, char **argv)
{
    umask(022);
    /* The monitor answers where the guest helper does, and keeps the link's number taken. */
    bool monitor = argc && text_equal(argv[0], "monitor");
    if (monitor) {
        signal(SIGPIPE, SIG_IGN);
        dup3(STDIN_FILENO, GUEST_LISTEN_FD, O_CLOEXEC);
    }
    json_auto_t *result = json_object();
    AUTO_ERROR struct error error = {0};
    bool ok = run_verb(argc, argv, result, &error);
    if (!ok)
        json_object_set_new(result, "error", record_pack_error(&error));
    AUTO_BUF struct buf line = {0};
    record_dump(result, JSON_COMPACT, &line);
    buf_add_char(&line, '\n');
    file_write_fd(monitor ? GUEST_STARTED_FD : STDOUT_FILENO, line.data, line.length);
    _exit(!ok); /* exit handlers may need files that a chroot has hidden */
}
