/* The guest's host name, in the kernel and in /etc. */
#pragma once

void identity_write(void);             /* brings the files into line with the kernel */
int identity_assume(const char *name); /* `helper name NAME`; returns the exit status */
