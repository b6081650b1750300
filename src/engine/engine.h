/*
 * The seam between Coppice and whatever runs its branches.
 *
 * An engine keeps images, which never change, and machines, each a copy-on-write clone of an
 * image. The caller chooses their ids. It starts the guest helper in a machine and opens the link
 * to it; everything else is done over that link, alike on every engine.
 *
 * Operations that take a job run as part of its current step, and fail it. Whatever a failed or
 * interrupted one leaves behind goes with destroy() or collect(). Callers run one operation at a
 * time on a machine. Strings need only last for the call.
 *
 * An engine lives until the server stops, so any job or branch may keep a pointer to one. When its
 * host is removed it is only disconnected, and from then on acts as a host that cannot be reached.
 *
 * Callers ask an engine's capabilities what it can do; never which engine it is, nor which of its
 * operations are NULL. It has them all, except those that are listed under a capability it lacks.
 */
#pragma once

#include "base/codec.h"
#include "base/job.h"
#include "base/paths.h"
#include "base/strv.h"

enum { LIMITS_USUAL_PROCESSES = 8192 };

/* 0 asks for the engine's default. Any other value is enforced, or the machine does not start. */
struct limits {
    int millicpus;
    uint64_t memory;
    int processes;
    uint64_t disk; /* by a quota where the engine has them; the server pauses the machine if not */
};

CODEC(limits, FIELD(millicpus), FIELD(memory), FIELD(processes), FIELD(disk));

/* A host folder or file in the guest. With `overlay` the guest can write, to a layer of its own. */
struct machine_mount {
    char *source, *target;
    bool overlay;
};

CODEC(machine_mount, BYTES(source), BYTES(target), FIELD(overlay));

/* What of the host's a container may use. The first two are paths of sockets, or NULL. */
struct machine_grants {
    const char *wayland, *pipewire;
    bool kvm;
};

CODEC(machine_grants, FIELD(wayland), FIELD(pipewire), FIELD(kvm));

struct machine_config {
    const char *id;
    const char *hostname;
    bool network_device;
    struct limits limits;
    const struct machine_mount *mounts;
    size_t mount_count;
    bool bare; /* the helper alone, without init, services or network */
    bool vm;   /* with a kernel of its own */
    struct machine_grants grants;
    const char *image;  /* that it was made of */
    const char *member; /* of a cluster; NULL leaves the choice to the engine */
    bool scratch;       /* Coppice's own, for a moment: it runs wherever its files are */
};

/* A figure that the engine cannot tell is negative. */
struct usage {
    int64_t cpu_us; /* since the start */
    int64_t memory;
    int64_t processes;
    int64_t disk; /* what the machine has changed */
    int64_t received, sent;
};

struct clone_request {
    const char *id, *source;
    /* The clone is only started bare, and is destroyed before the source can change. */
    bool glance;
    /* If not 0, it fails rather than take more disk than this, or hold up the source for long. */
    int64_t most;
};

struct engine;

/* Why a machine or its host cannot be used. With no `reason` it can. */
struct obstacle {
    const char *reason, *remedy;
    bool passing; /* worth waiting for */
    bool missing; /* the host answers, but the machine is gone */
};

struct engine_events {
    void (*linked)(void *user, const char *id, int fd); /* takes `fd`; -1 if it failed */
    void (*stopped)(void *user, const char *id);        /* for whatever reason */
    void (*usage)(void *user, const char *id, const struct usage *usage);

    /* The rest is for an engine whose machines others can change, or that can be out of reach. */
    void (*changed)(void *user, struct engine *engine, const char *id); /* NULL: the whole host */
    void (*littered)(void *user, struct engine *engine); /* it may have something to collect */
    /* What a machine is to be like, valid for the moment. False if nothing owns it. */
    bool (*configure)(void *user, const char *id, struct machine_config *config);
};

struct capabilities {
    bool remote; /* it is a host that was added; it and its links can be lost while machines run */
    bool descriptors;  /* a container's link can carry file descriptors */
    bool host_folders; /* machines can mount this machine's folders */
    bool grants;       /* containers can be given this machine's display, sound and KVM */
    bool shares_disk;  /* machines' files are on this machine's disk, and have no quotas */
    bool clusters;     /* a machine can be placed on a member of a cluster */
    bool vm_images;    /* virtual machines cannot use containers' images, and have their own */
    bool renames;      /* a running machine can be given another id */
    bool consoles;     /* it keeps the consoles of virtual machines */
};

struct engine {
    const struct engine_ops *ops;
    struct capabilities can;
    const char *host; /* its name for users */
    bool watched; /* by a dashboard. If not, sample() may pass over a tick that would be costly */
    struct saver *saver; /* for what it notes on disk as it runs */
};

struct engine_ops {
    /* Appends doctor's findings. */
    void (*check)(struct engine *engine, struct job *job, json_t *findings);
    /* Says at once why such a machine could not start. */
    bool (*admit)(struct engine *engine, const struct machine_config *config, struct error *error);

    /* Makes an image from a root filesystem in a tar archive, compressed or not. */
    void (*import)(struct engine *engine, struct job *job, const char *image, const char *archive);
    /* Turns a stopped machine into an image. The machine is gone. */
    void (*commit)(struct engine *engine, struct job *job, const char *id, const char *image);
    int64_t (*image_size)(struct engine *engine, const char *image); /* its own; -1 if missing */

    void (*create)(struct engine *engine, struct job *job, const char *id, const char *image);
    /*
     * Makes a stopped machine with the files of another as they are at one moment, whatever its
     * status. One named SOURCE.ANYTHING is a checkpoint: it is only ever the source of a clone() or
     * a restore(), and goes with its owner or by trim().
     */
    void (*clone)(struct engine *engine, struct job *job, const struct clone_request *request);
    /* Removes the machine's checkpoints but for these, unless its host is out of reach. */
    void (*trim)(struct engine *engine, struct job *job, const char *id, const struct strv *kept);
    /*
     * Gives a stopped machine the files of one of its clones, all at once or not at all. The files
     * that it had become the new machine `keep_as`, or with NULL are left to collect().
     */
    void (*restore)(struct engine *engine, struct job *job, const char *id, const char *source,
                    const char *keep_as);
    /*
     * Sets *size, which starts as -1, to the disk that these machines use, if it can tell. With
     * `alone`, that leaves out what they share with any other.
     */
    void (*measure)(struct engine *engine, struct job *job, const struct strv *ids, bool alone,
                    int64_t *size);
    /*
     * How a machine's files differ from its image's, read from outside it and following no symlink.
     * `request` has "against", optionally, a machine to take in place of the image; "skip", paths
     * to leave out; and "read", text files of which to give both versions. Sets *result, which the
     * caller frees: "changes", each with its path, change (added, modified or removed), kind, size
     * and, for a new folder, the number of files in it; "more", how many were left off; and
     * "texts", by path, as [before, after].
     */
    void (*compare)(struct engine *engine, struct job *job, const char *id, const json_t *request,
                    json_t **result);

    /* Ends when the helper runs; the system is still booting. */
    void (*start)(struct engine *engine, struct job *job, const struct machine_config *config);
    /* Ends after `stopped`. Without force, init gets some seconds to shut down. */
    void (*stop)(struct engine *engine, struct job *job, const char *id, bool force);
    void (*pause)(struct engine *engine, struct job *job, const char *id, bool paused);
    void (*destroy)(struct engine *engine, struct job *job, const char *id);
    /*
     * Removes all but these machines and images, and the images that they stand on. With NULL
     * `images`, every image stays. Checkpoints stay with their owners.
     */
    void (*collect)(struct engine *engine, struct job *job, const struct strv *machines,
                    const struct strv *images);

    /* Why it last stopped, if by a fault, in our own words; or NULL. */
    const char *(*stop_reason)(struct engine *engine, const char *id);

    bool (*has_machines)(struct engine *engine);
    bool (*has_machine)(struct engine *engine, const char *id); /* true while that is not known */
    bool (*is_running)(struct engine *engine, const char *id);
    bool (*is_paused)(struct engine *engine, const char *id);
    const char *(*address)(struct engine *engine, const char *id); /* of its network device */
    void (*link)(struct engine *engine, const char *id);           /* answered by `linked` */
    void (*sample)(struct engine *engine); /* answered by `usage`, once for each machine */
    void (*close)(struct engine *engine);  /* machines keep running */

    /* Waits until the host answers and its state is known. With a NULL job it only tries now. */
    void (*reach)(struct engine *engine, struct job *job);
    struct obstacle (*obstacle)(struct engine *engine, const char *id); /* NULL for the host */

    /* `renames`: at once. */
    bool (*rename)(struct engine *engine, const char *id, const char *new_id, struct error *error);
    /* `consoles`: appends the end of what a VM's console has shown, which is hostile text. */
    void (*console)(struct engine *engine, const char *id, struct buf *out);
    /* `vm_images`: makes one from an image server. */
    void (*pull)(struct engine *engine, struct job *job, const char *image, const char *server,
                 const char *alias);
    /* `remote`, like the next two. Adds engine/messages.h's fields for a machine, or for the host.
     */
    void (*describe)(struct engine *engine, const char *id, json_t *description);
    /* After a collect() that kept nothing: removes what else was set up on the host. */
    void (*leave)(struct engine *engine, struct job *job);
    /* For good, when the host is removed. */
    void (*disconnect)(struct engine *engine);
};

/* The embedded engine. It finds the machines that an earlier server left running. */
struct engine *engine_open_local(uv_loop_t *loop, const struct paths *paths,
                                 const struct engine_events *events, void *user,
                                 struct error *error);

/* `coppice __engine ...`: the engine's own subprocesses. */
int engine_subprocess(int argc, char **argv);
