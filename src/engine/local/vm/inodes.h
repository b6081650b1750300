/*
 * A workaround for the virtiofsd of QEMU before 8.0. To remove or rename a file, it first
 * looks for the name's inode number among those that it has open, and gives EIO if it is not there.
 * An unprivileged overlay renumbers a template's file once that has two names, as dpkg gives every
 * file that it replaces. Nothing is done with the inode that is found, so those look-ups are
 * trapped, and answered with the folder's own.
 */
#pragma once

/* For its process, before it becomes virtiofsd. Answer each time that the descriptor is readable.
 */
int inodes_open_trap(void);
void inodes_answer(int trap);
