/* The broker's sandbox. */
#pragma once

#include "base/error.h"

/*
 * For good: the process can then use only the descriptors that it has or is sent. It can open no
 * file, make or connect no socket, start no program and reach no other process. It dies with its
 * parent.
 */
bool broker_confine(struct error *error);
