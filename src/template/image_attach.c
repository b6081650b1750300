#include "template/image_attach.h"

#include "template/image_inputs.h"

static void ask(struct definition *definition, enum approval_kind kind,
                const struct yaml_node *node, char *text)
{
    struct attached *attached = &definition->attached;
    ARRAY_PUSH(attached->requests.items, attached->requests.count) =
        (struct attached_request){kind, node ? node : definition->tpl.node, text};
}

static void ask_to_copy(struct definition *definition, const struct yaml_node *node,
                        const char *path, char *text)
{
    ask(definition, APPROVAL_HOST_FILES, node, text);
    definition->attached.requests.items[definition->attached.requests.count - 1].own_path =
        mem_strdup(path);
}

/* approval.c asks for the template's own `image`. */
static void ask_for_inputs(struct definition *definition, const struct image_inputs *inputs)
{
    const struct template_def *tpl = &definition->tpl;
    EACH (image, inputs->plan.images.items, inputs->dockerfile ? inputs->plan.images.count : 0) {
        struct oci_source source = oci_source_parse(*image);
        AUTO_FREE char *text = oci_source_describe(source);
        ask(definition, source.place == OCI_REGISTRY ? APPROVAL_NETWORK : APPROVAL_HOST_FILES,
            tpl->dockerfile.node, mem_printf("builds %s on %s", tpl->dockerfile.file, text));
    }
    if (inputs->context)
        ask_to_copy(definition, tpl->dockerfile.node, inputs->context,
                    mem_printf("lets %s copy from the folder %s, also what git ignores there",
                               tpl->dockerfile.file, inputs->context));
    EACH (feature, inputs->local.items, inputs->local.count)
        ask_to_copy(definition, tpl->features.node, feature->value,
                    mem_printf("installs the feature in the folder %s", feature->key));
    EACH (feature, inputs->remote.items, inputs->remote.count)
        ask(definition, APPROVAL_NETWORK, tpl->features.node,
            mem_printf("downloads the feature %s", *feature));
}

void image_attach(struct definition *definition)
{
    const struct template_def *tpl = &definition->tpl;
    AUTO_ERROR struct error error = {0};
    struct oci_source source = image_inputs_source(definition, NULL);
    const struct yaml_node *image = yaml_get(tpl->node, "image");
    if (source.place && !oci_source_check(source, &error))
        diagnostics_error(&definition->diagnostics, image ? image : tpl->node, error.remedy, "%s",
                          error.message);
    if (source.place && tpl->image_sha256.count)
        diagnostics_error(&definition->diagnostics, tpl->image_sha256.items->node,
                          "Write the image as NAME@sha256:DIGEST.",
                          "\"image_sha256\" cannot verify an OCI image");
    if (!tpl->parent && tpl->dockerfile.file && image)
        diagnostics_warn(&definition->diagnostics, image, NULL,
                         "\"image\" has no effect beside a Dockerfile");
    AUTO_IMAGE_INPUTS struct image_inputs inputs = {0};
    if (!image_inputs_are_built(tpl) ||
        !image_inputs_read(&inputs, definition, &definition->diagnostics))
        return;
    digest_add_text(&definition->attached.built, inputs.content.hex);
    digest_add_text(&definition->attached.approved, inputs.content.hex);
    ask_for_inputs(definition, &inputs);
}
