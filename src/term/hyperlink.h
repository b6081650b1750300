/* The targets of the newest OSC 8 links, which cells refer to by number. {0} is empty. */
#pragma once

#include "term/sheet.h"

struct hyperlinks {
    struct hyperlink *ring; /* NULL until the first link */
    uint16_t newest;
};

/* Returns the link's number, or 0 unless the target is a plain http(s) URL. */
uint16_t hyperlink_add(struct hyperlinks *links, const char *url);
void hyperlink_free(struct hyperlinks *links);
void hyperlink_list(const struct hyperlinks *links, struct sheet *sheet, struct buf *out);
