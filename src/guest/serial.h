/* A virtual machine's end of its serial port; see link/carrier.h. */
#pragma once

/*
 * Forks a process that keeps the port joined to the helper's socket at `link_path`. It also keeps
 * the files that the kernel caches well under `most_files`, for the host holds each of them open.
 */
void serial_start(const char *link_path, long most_files);
