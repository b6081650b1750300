/*
 * Ubuntu's restriction: a program without an AppArmor profile may make a user namespace, but is
 * moved to the profile unprivileged_userns, which leaves it no capability there.
 */
#pragma once

#include "base/error.h"

/* False if that applies to this process. */
bool apparmor_admit(struct error *error);
