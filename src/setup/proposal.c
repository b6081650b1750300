#include "setup/proposal.h"

#include "base/file.h"
#include "base/text.h"
#include "setup/draft.h"
#include "template/devcontainer.h"
#include "template/tidy.h"

#include <sys/stat.h>

/* Never that of a trusted template, which it would replace. */
static char *choose_name(const struct proposal_request *request)
{
    AUTO_STRV struct strv words =
        strv_pieces(basename(request->project->checkout), " !\"#$%&'()*+,-.:;<=>?@[\\]^_`{|}~");
    AUTO_FREE char *stem = strv_join(&words, "-");
    AUTO_FREE char *name = mem_printf("tpl-%s", stem);
    if (tidy_name(&name))
        mem_replace(&name, "tpl-project");
    const struct definition *other = catalog_find(request->catalog, DEFINITION_TEMPLATE, name);
    bool taken = other && (other->origin != ORIGIN_PROJECT || other->replaces);
    return mem_printf("%s%s", name, taken ? "-project" : "");
}

static bool has_child(const struct catalog *catalog, const struct definition *parent)
{
    EACH (other, catalog->all, catalog->count)
        if ((*other)->kind == DEFINITION_TEMPLATE && (*other)->origin == ORIGIN_PROJECT &&
            text_equal((*other)->tpl.parent, parent->name))
            return true;
    return false;
}

/* Sets *found, to NULL if the project has no template. */
static bool find_existing(const struct proposal_request *request, const char *usual,
                          const struct definition **found, struct error *error)
{
    const struct catalog *catalog = request->catalog;
    EACH_OF (name, text_or(request->project->template, usual), usual)
        if ((*found = catalog_find(catalog, DEFINITION_TEMPLATE, *name)) ||
            (*found = catalog_find_broken(catalog, DEFINITION_TEMPLATE, *name)))
            return diagnostics_pass(&(*found)->diagnostics, error);
    AUTO_STRV struct strv names = {0};
    EACH (other, catalog->all, catalog->count) {
        const struct definition *definition = *other;
        if (definition->kind != DEFINITION_TEMPLATE || definition->origin != ORIGIN_PROJECT)
            continue;
        if (!definition->name)
            return diagnostics_pass(&definition->diagnostics, error);
        if (!has_child(catalog, definition)) {
            strv_add(&names, definition->name);
            *found = definition;
        }
    }
    AUTO_FREE char *list = strv_name_some(&names);
    return names.count < 2 || error_set(error, "Choose one with --from.",
                                        "this project has several templates: %s", list);
}

static void describe(struct proposal *proposal, const struct survey *survey)
{
    EACH (part, survey->parts.items, survey->parts.count)
        strv_printf(&proposal->found, "%s (%s)", part->rule->name, part->evidence);
    if (survey->unreadable)
        strv_add(&proposal->notes, survey->unreadable);
    AUTO_FREE char *rest = strv_name_some(&survey->passed_over);
    if (survey->passed_over.count)
        strv_printf(&proposal->notes,
                    "there are more projects in %s: add steps for those that you need", rest);
}

static bool read_devcontainer(struct proposal *proposal, const char *checkout, struct draft *draft,
                              struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/%s", checkout, draft->devcontainer);
    AUTO_DEFINITION struct definition *definition = devcontainer_load(path);
    strv_printf(&proposal->found, "a dev container (%s)", draft->devcontainer);
    proposal->asks_host = devcontainer_asks_host(definition);
    struct buf commands = {0};
    EACH (step, definition->tpl.setup.items, definition->tpl.setup.count)
        buf_printf(&commands, "%s\n", step->run);
    draft->commands = commands.data;
    return diagnostics_pass(&definition->diagnostics, error);
}

static bool write_draft(struct proposal *proposal, const struct proposal_request *request,
                        bool host, struct error *error)
{
    const char *checkout = request->project->checkout;
    AUTO_SETUP_RULES struct setup_rules rules = {0};
    AUTO_STRV struct strv devcontainers = devcontainer_find(checkout);
    const char *devcontainer = *strv_list(&devcontainers);
    if (devcontainers.count > 1) {
        struct strv rest = strv_borrow(strv_list(&devcontainers) + 1);
        AUTO_FREE char *others = strv_name_some(&rest);
        strv_printf(&proposal->notes,
                    "the project also has %s: to use another, name it under `devcontainer` in the "
                    "template",
                    others);
    }
    struct draft draft = {proposal->name, devcontainer, host};
    bool ok = setup_rules_load(&rules, request->paths, error) &&
              (!devcontainer || read_devcontainer(proposal, checkout, &draft, error));
    AUTO_FREE char *commands = draft.commands;
    if (!ok)
        return false;
    AUTO_SURVEY struct survey survey = survey_take(&rules, checkout, request->files);
    describe(proposal, &survey);
    proposal->asks_host &= !host;
    proposal->text =
        proposal->found.count
            ? draft_write(&(struct draft){draft.name, devcontainer, host, commands}, &survey)
            : NULL;
    return true;
}

bool proposal_make(struct proposal *proposal, const struct proposal_request *request,
                   struct error *error)
{
    if (request->template) {
        proposal->name = mem_strdup(request->template);
        return true;
    }
    AUTO_FREE char *usual = choose_name(request);
    const struct definition *existing = NULL;
    if (!find_existing(request, usual, &existing, error))
        return false;
    proposal->name = mem_strdup(existing ? existing->name : usual);
    if (existing && existing->origin != ORIGIN_PROJECT)
        return true;
    proposal->path = existing ? mem_strdup(existing->file)
                              : mem_printf("%s/.coppice/templates/%s.yaml",
                                           request->project->checkout, usual + strlen("tpl-"));
    bool is_ours = existing && text_equal(existing->content.hex, request->project->written);
    bool host = request->host || (is_ours && existing->tpl.devcontainer.host);
    if (!write_draft(proposal, request, host, !existing || is_ours ? error : NULL) &&
        (!existing || is_ours))
        return false;
    const char *text = text_or(proposal->text, "");
    proposal->is_written =
        existing && text_equal(existing->content.hex, digest_of(text, strlen(text)).hex);
    if (existing && !is_ours && !proposal->is_written) {
        mem_replace(&proposal->text, NULL);
        proposal->asks_host = false;
    }
    if (!existing && file_exists(proposal->path))
        return error_set(error, "Move it away, or name its template with --from.",
                         "%s is in the way", proposal->path);
    return existing || proposal->text ||
           error_set(
               error,
               "Write a template with `coppice templates new --project`, then run this again.",
               "found no devcontainer.json, and no committed lock file or manifest that Coppice "
               "knows");
}

/* The repository may have made any part of the path a symlink, to have us write elsewhere. */
bool proposal_write(const struct proposal *proposal, const char *checkout, struct error *error)
{
    if (!proposal->text || proposal->is_written)
        return true;
    if (!paths_within(proposal->path, checkout))
        return error_set(error, NULL, "%s is outside the checkout", proposal->path);
    const char *end = proposal->path + strlen(checkout);
    while ((end = strchr(end + 1, '/'))) {
        AUTO_FREE char *folder = mem_strndup(proposal->path, end - proposal->path);
        struct stat status;
        if (lstat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
            return error_set(error, "Move it away.", "%s is not a plain folder", folder);
        if (!file_make_dirs(folder, 0777, error))
            return false;
    }
    return file_replace(proposal->path, proposal->text, strlen(proposal->text), 0644, error);
}

void proposal_free(struct proposal *proposal)
{
    free(proposal->name);
    free(proposal->path);
    free(proposal->text);
    strv_free(&proposal->found);
    strv_free(&proposal->notes);
    *proposal = (struct proposal){0};
}
