/*
 * `helper port ...`: commands that the host runs in a guest, for its TCP ports.
 *
 *   list          prints "PORT ADDRESS PROGRAM" for each listening socket
 *   connect PORT  joins stdin and stdout to a new connection
 *   listen PORT   listens on the loopback; see below
 *   claim PORT    joins stdin and stdout to the client that `listen` has announced
 *
 * `listen` prints PORT_LISTENING once, and then PORT_CALLED for one client at a time. The host
 * answers by running `claim`, or by sending any byte, which turns that client away.
 */
#pragma once

enum { PORT_LISTENING = 'L', PORT_CALLED = '+', PORT_UNKNOWN_COMMAND = 2 };

int port_main(int argc, char **argv); /* the arguments after "port" */
