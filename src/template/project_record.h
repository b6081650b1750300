/*
 * What the user has chosen for a checkout: DATA/projects/DIGEST/project.json, by the digest of its
 * path. Beside that, templates/ has the children of its template that add the user's agents.
 */
#pragma once

#include "base/codec.h"
#include "base/paths.h"
#include "template/catalog.h"

struct project_record {
    char *checkout;
    char *template;    /* that describes it, or NULL */
    char *with_agents; /* the child of that which its branches start from, if there is one */
    char *written;     /* the digest of the file that `coppice setup` last wrote */
    bool offered;      /* the dashboard has asked */
    bool declined;     /* so that nothing suggests a set-up */
};
CODEC(project_record, BYTES(checkout), FIELD(template), FIELD(with_agents), FIELD(written),
      FIELD(offered), FIELD(declined));

#define AUTO_PROJECT_RECORD __attribute__((cleanup(project_record_free)))

/* Of the checkout around `folder`. Outside one, or for NULL, it is all zero. */
struct project_record project_record_load(const struct paths *paths, const char *folder);
bool project_record_save(const struct paths *paths, const struct project_record *project,
                         struct error *error);
char *project_record_home(const struct paths *paths,
                          const struct project_record *project); /* NULL if it is zero */
void project_record_list(const struct paths *paths,
                         struct strv *checkouts); /* those that are set up */

/* What its branches start from. NULL if it is not set up, or its template is not in the catalog. */
const char *project_record_template(const struct project_record *project,
                                    const struct catalog *catalog);
