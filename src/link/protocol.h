/*
 * What the frames on a link mean. A branch can outlive several releases of the host program, so
 * both ends skip types and fields that they do not know, and no number here ever changes.
 *
 * Streams that the host opens have odd ids; even ones are kept for the guest. Each side may have
 * LINK_WINDOW bytes of a stream's data unacknowledged, so a stream whose reader is slow holds up
 * no other.
 */
#pragma once

#include "link/frame.h"

enum {
    LINK_VERSION = 1,
    LINK_WINDOW = 256 * 1024,
    LINK_MAX_DATA = 32 * 1024,   /* also the limit for every frame from the guest */
    LINK_MAX_CALLS = 1100,       /* connections of the guest's at a time */
    LINK_MAX_OPEN = 4096 * 1024, /* room for any argument list that exec takes */
};

enum link_frame {
    LINK_HELLO = 1, /* guest, stream 0: its version */
    LINK_READY = 2, /* guest, stream 0: init has finished booting */
    /*
     * Host: runs a command. Fields:
     *   arg, env  repeated; with no arg, the user's login shell
     *   user      by default root
     *   cwd       absolute or from the home folder; "fallback" is tried next, if given
     *   login     run it through the user's login shell, for that environment
     *   cols, rows  give it a PTY of that size instead of pipes
     *   session   names a PTY that outlives the link. If that session exists, join it.
     *   pass      send the PTY's descriptor instead of relaying its bytes
     *   from      where in a relayed session's output to go on; by default after what was sent
     *   join      fail if there is no such session
     */
    LINK_OPEN = 3,
    /* Guest: 1 if it started the command, 0 if it joined; 1 with a descriptor; its "from". */
    LINK_OPENED = 4,
    LINK_DATA = 5,
    LINK_STDERR = 6,
    LINK_EOF = 7,
    LINK_CREDIT = 8,  /* that many bytes were used up */
    LINK_RESIZE = 9,  /* host: columns, rows */
    LINK_SIGNAL = 10, /* host: for the command's process group */
    LINK_EXIT = 11,   /* guest: the status, after all output; ends the stream */
    LINK_ERROR = 12,  /* guest: why it could not start; ends the stream */
    LINK_CLOSE = 13,  /* host: ends the stream, and hangs up on the command and its session */
    LINK_INFO = 14,   /* guest: a session's foreground cwd, command and programs (foreground.h) */
    /*
     * Host, stream 0: gives the guest a way out. A descriptor may come with it, to show that they
     * arrive. Fields:
     *   everything  capture all TCP and answer all names, not only those in "host" (repeated)
     *   ca, ca-hash  a certificate to trust, and OpenSSL's hash of its subject
     *   env, bundle-env  repeated: variables for commands; names of more, for the CA bundle's path
     *   default-env, default-file  repeated: NAME=VALUE and PATH=TEXT, where there is none such
     *   login-file, login-update  repeated: PATH=TEXT, in place of a file that has a placeholder in
     *       it. The first also makes a missing one. `~/` is the user's home
     */
    LINK_EGRESS = 15,
    /*
     * Guest, with a new even id: a TCP connection, with fields host and port, and "pass" if it
     * takes descriptors. The answer is LINK_CLOSE, or LINK_CONNECTED with 1 and a socket, which
     * ends the stream, or with 0, after which data flows until the guest's LINK_EXIT.
     */
    LINK_CONNECT = 16,
    LINK_CONNECTED = 17,
    LINK_NO_EGRESS = 18, /* guest, stream 0: why LINK_EGRESS failed */
};

/* What an engine arranges for the helper, which it starts as the guest's first process. */
#define GUEST_USER "agentuser"
#define GUEST_HOME "/home/" GUEST_USER
#define GUEST_PLACEHOLDER "coppice-placeholder-" /* is part of each */
#define GUEST_RUN "/run/coppice"
#define GUEST_HELPER GUEST_RUN "/helper"
#define GUEST_LINK GUEST_RUN "/link"       /* where it listens, if it is given no socket */
#define GUEST_STORAGE GUEST_RUN "/storage" /* not on an overlay, for nested containers */
#define GUEST_KEPT "/var/lib/coppice"      /* on its disk */
#define GUEST_POWER_OFF (SIGRTMIN + 4)     /* for process 1, as systemd defines it */
enum {
    GUEST_LISTEN_FD = 3,  /* a listening socket; each connection is a link, and ends the last */
    GUEST_STARTED_FD = 4, /* a pipe that gets "{}\n" before any of the guest's own code runs */
};

/* Two folders of any system, and where a local container has the host's, read-only. */
#define ZONES "/usr/share/zoneinfo"
#define LOCALES "/usr/lib/locale"
#define GUEST_HOST_ZONES GUEST_RUN "/zoneinfo"
#define GUEST_HOST_LOCALES GUEST_RUN "/locales"
