#pragma once
#include "base/paths.h"
int app_main(const struct paths *paths, const char *const *attach, struct error *error);
