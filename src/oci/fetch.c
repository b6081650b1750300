#include "oci/fetch.h"

void oci_fetch(struct job *job UNUSED, const char *name UNUSED, const char *archive UNUSED)
{
}
