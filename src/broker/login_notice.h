/* Tells the user when a branch needs a login that has ended. Agents often hide the broker's words.
 */
#pragma once

#include "branch/branch.h"

void login_notice_denial(const struct branch *branch, const json_t *denial); /* see denial.h */
