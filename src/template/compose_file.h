/*
 * What the host must know of Compose's files before a build: the main service's base, and the other
 * services' images. Compose itself reads the rest, in the branch; see services.py.
 */
#pragma once

#include "template/definition.h"

/* For a template that has `compose`. */
void compose_file_attach(struct definition *definition);
