/*
 * `coppice __oci ...`, for work that would hold up the server:
 *
 *     flatten TARGET CONFIG LAYER...    see flatten.h; an empty TARGET only checks. If it fails,
 *                                       it prints a line with the error and one with the remedy
 *     pack FOLDER [IGNORE-FILE]         prints a tar archive of what context.h sends
 *     receive                           prints what arrives on descriptor 3, up to a limit
 */
#pragma once

int oci_subprocess(int argc, char **argv);
