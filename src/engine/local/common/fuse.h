/* The kernel's FUSE protocol, for the engine's small read-only servers. */
#pragma once

#include "base/buf.h"

#include <linux/fuse.h>
#include <sys/types.h>

enum { FUSE_SPOKEN_MINOR = 28, FUSE_NO_ANSWER = -1 };

/* Appends that struct to an answer, and is 0. */
#define FUSE_ANSWER(answer, type, ...) \
    (buf_add(answer, &(struct type){__VA_ARGS__}, sizeof(struct type)), 0)

/* Returns an errno, FUSE_NO_ANSWER, or 0 with the answer filled in. The body follows the header. */
typedef int fuse_handler(void *user, const struct fuse_in_header *header, struct buf *answer);

void fuse_serve(int device, fuse_handler *handle, void *user); /* until it is unmounted */
/* Mounts a file or folder, by `type`, on the stage, and sends the open device to the server. */
bool fuse_mount(const char *place, mode_t type, int server);
int fuse_receive(int socket); /* the descriptor that the server was sent, or -1 */
