/* An entry of a template's `ports`: PORT, [ADDRESS:]HOST-PORT:PORT, or SERVICE:PORT. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { PORT_SPEC_MOST = 64 }; /* for one branch */

struct port_spec {
    int port, host_port;   /* the second is only a preference */
    size_t service_length; /* of the name that the text starts with, or 0 */
};

bool port_spec_parse(const char *text, struct port_spec *spec);
