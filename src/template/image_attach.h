/* What a template's Dockerfile and features add to its fingerprint and its approval. */
#pragma once

#include "template/definition.h"

/* For a template without errors, whose root is set. */
void image_attach(struct definition *definition);
