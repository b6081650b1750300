/* The helper in a system that someone else has booted, and that is reached by running commands. */
#pragma once

/*
 * `helper link MODE HOSTNAME`, as root: carries a link on stdin and stdout, after starting the
 * helper if none runs. MODE is "bare", "closed", or "open" for a system with a network device.
 */
int attach_link(const char *mode, const char *hostname);
/* As /sbin/init, in a base system that has no other yet: waits to be stopped. */
int attach_stand_in(void);
