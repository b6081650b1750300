/* Unpacking a guest's tar stream on the host. It blocks, so it runs in a process of its own. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/*
 * The stream's top entry must be `name`. That goes into `destination` if it is a folder, and else
 * becomes it. No symlink is followed below there. Devices, symlinks that lead out of the copy and
 * .git folders, whose hooks and settings the host's git would run, are skipped and named in
 * `notes`.
 */
bool cp_receive(int fd, const char *name, const char *destination, struct strv *notes,
                struct error *error);

/* `coppice-server __receive`: the same from descriptor 3, with the notes on stdout. */
int cp_receive_main(const char *name, const char *destination);
