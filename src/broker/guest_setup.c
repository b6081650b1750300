#include "broker/guest_setup.h"

#include "base/record.h"
#include "broker/accounts/service.h"
#include "broker/egress.h"
#include "broker/keeper/authority.h"
#include "broker/policy/settings.h"
#include "broker/telemetry.h"

/* Each names the system's bundle, for programs that bring a list of CAs of their own. */
static const char *const bundle_variables[] = {
    "SSL_CERT_FILE",       /* every OpenSSL, and so Ruby; Go, uv, rustup, httpx, Codex */
    "NODE_EXTRA_CA_CERTS", /* Node.js and Bun */
    "REQUESTS_CA_BUNDLE",  /* in place of certifi's: requests, pip, Poetry, conda */
    "CURL_CA_BUNDLE",      "GIT_SSL_CAINFO", /* conda's git */
    "MAMBA_SSL_VERIFY",    "CARGO_HTTP_CAINFO", "DENO_CERT",         "AWS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",   "HEX_CACERTS_PATH",  "NIX_SSL_CERT_FILE",
};

bool guest_setup_is_needed(struct branch *branch)
{
    bool is_build = branch->internal && egress_settings(branch)->build;
    if (branch->network == NETWORK_AIRGAP || (branch->bare && !is_build))
        return false;
    return branch->network != NETWORK_OPEN || json_array_size(egress_settings(branch)->services);
}

static void add_placeholders(struct branch *branch, const json_t *services, struct buf *fields)
{
    AUTO_STRV struct strv variables = {0};
    EACH_ITEM (service, services) {
        service_add_placeholders(service, egress_settings(branch)->proof,
                                 record_bool(service, "subscription"), &variables);
        EACH_MEMBER (name, value, json_object_get(service, "env")) {
            strv_printf(&variables, "%s=%s", name, json_string_value(value));
        }
    }
    EACH (variable, variables.items, variables.count)
        frame_add_field(fields, "env", *variable);
}

static void add_login_files(const json_t *services, struct buf *fields)
{
    EACH_ITEM (service, services) {
        EACH_ITEM (file, json_object_get(service, "files")) {
            AUTO_FREE char *entry =
                mem_printf("%s=%s", record_text(file, "path"), record_text(file, "text"));
            frame_add_field(fields, record_bool(file, "create") ? "login-file" : "login-update",
                            entry);
        }
    }
}

static void add_service_hosts(json_t *services, struct buf *fields)
{
    json_auto_t *document = json_pack("{sO}", "services", services);
    struct policy policy;
    policy_load(&policy, document);
    EACH (route, policy.routes, policy.route_count)
        if (route->rule.host[0] != '*')
            frame_add_field(fields, "host", route->rule.host);
    policy_free(&policy);
}

bool guest_setup_send(struct branch *branch, struct error *error)
{
    AUTO_BUF struct buf certificate = {0};
    AUTO_BUF struct buf hash = {0};
    AUTO_BUF struct buf fields = {0};
    if (!authority_describe(branch->core->paths, &certificate, &hash, error))
        return false;
    frame_add_field(&fields, "ca", certificate.data);
    frame_add_field(&fields, "ca-hash", hash.data);
    for (size_t i = 0; i < COUNT(bundle_variables); i++)
        frame_add_field(&fields, "bundle-env", bundle_variables[i]);
    telemetry_add_switches(branch, &fields);
    json_auto_t *keyless = json_array(), *services = egress_services(branch, keyless);
    add_placeholders(branch, services, &fields);
    if (!egress_settings(branch)->build) { /* they would stay in the template */
        add_login_files(services, &fields);
        add_login_files(keyless, &fields);
    }
    if (branch->network == NETWORK_OPEN)
        add_service_hosts(services, &fields);
    else
        frame_add_field(&fields, "everything", "1");
    AUTO_SETTINGS struct broker_settings settings = {0};
    settings_load(&settings, branch->core->paths, NULL, NULL);
    link_send_egress(branch->link, &fields, settings.fast_path);
    return true;
}
