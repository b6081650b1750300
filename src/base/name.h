/* A branch's name is a host name too, but people name work as they name git branches. */
#pragma once

/* Turns each run of / _ . between other characters into a hyphen. The caller frees the result. */
char *name_tidy(const char *typed);
