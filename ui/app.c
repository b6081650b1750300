#include "ui/app.h"
int app_main(const struct paths *paths UNUSED, const char *const *attach UNUSED,
             struct error *error)
{
    return !error_set(error, "`coppice --help` lists the commands.", "the dashboard is not built");
}
