#include "template/project_record.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"

enum { FORMAT = 1 };

static char *find_checkout(const char *folder)
{
    AUTO_FREE char *path = folder ? realpath(folder, NULL) : NULL;
    for (char *end = path ? path + strlen(path) : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';
        AUTO_FREE char *marker = mem_printf("%s/.git", path);
        if (file_exists(marker))
            return mem_strdup(path);
    }
    return NULL;
}

char *project_record_home(const struct paths *paths, const struct project_record *project)
{
    const char *checkout = project->checkout;
    return checkout ? mem_printf("%s/projects/%.16s", paths->data,
                                 digest_of(checkout, strlen(checkout)).hex)
                    : NULL;
}

struct project_record project_record_load(const struct paths *paths, const char *folder)
{
    AUTO_PROJECT_RECORD struct project_record found = {find_checkout(folder)};
    AUTO_FREE char *home = project_record_home(paths, &found);
    AUTO_FREE char *path = home ? mem_printf("%s/project.json", home) : NULL;
    json_auto_t *record = path ? record_load(path, FORMAT, NULL) : NULL;
    struct project_record project = project_record_read(record);
    mem_replace(&project.checkout, found.checkout);
    return project;
}

bool project_record_save(const struct paths *paths, const struct project_record *project,
                         struct error *error)
{
    AUTO_FREE char *home = project_record_home(paths, project);
    AUTO_FREE char *path = mem_printf("%s/project.json", home);
    json_auto_t *record = project_record_write(project);
    return paths_create(paths, error) && file_make_dirs(home, 0700, error) &&
           record_save(path, FORMAT, record, error);
}

void project_record_list(const struct paths *paths, struct strv *checkouts)
{
    AUTO_FREE char *folder = mem_printf("%s/projects", paths->data);
    AUTO_STRV struct strv names = file_names(folder);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s/project.json", folder, *name);
        json_auto_t *record = record_load(path, FORMAT, NULL);
        PARSED(project_record, project, record);
        if (project.template && project.checkout)
            strv_add(checkouts, project.checkout);
    }
}

const char *project_record_template(const struct project_record *project,
                                    const struct catalog *catalog)
{
    const char *name = project->template;
    bool exists = name && (catalog_find(catalog, DEFINITION_TEMPLATE, name) ||
                           catalog_find_broken(catalog, DEFINITION_TEMPLATE, name));
    return exists ? text_or(project->with_agents, name) : NULL;
}
