#include "broker/policy/policy.h"

#include "base/record.h"
#include "base/text.h"

#include <arpa/inet.h>

void rules_add(struct rules *rules, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        struct rule rule;
        if (rule_parse(text_or(text, ""), &rule, NULL))
            ARRAY_PUSH(rules->items, rules->count) = rule;
        else
            rule_free(&rule);
    }
}

void rules_free(struct rules *rules)
{
    EACH (rule, rules->items, rules->count)
        rule_free(rule);
    free(rules->items);
    *rules = (struct rules){0};
}

static bool any_covers(const struct rules *rules, const char *host, int port, bool partial)
{
    EACH (rule, rules->items, rules->count)
        if (rule_is_partial(rule) == partial && rule_covers(rule, host, port))
            return true;
    return false;
}

bool rules_cover(const struct rules *rules, const char *host, int port)
{
    return any_covers(rules, host, port, false);
}

static void add_routes(struct policy *policy, const json_t *services)
{
    size_t i, k;
    const json_t *service, *auth;
    json_array_foreach (services, i, service) {
        json_array_foreach (json_object_get(service, "auth"), k, auth) {
            struct rules rules = {0};
            rules_add(&rules, json_object_get(auth, "rules"));
            EACH (rule, rules.items, rules.count)
                ARRAY_PUSH(policy->routes, policy->route_count) =
                    (struct route){*rule, service, auth};
            free(rules.items);
        }
    }
}

void policy_load(struct policy *policy, json_t *document)
{
    *policy = (struct policy){json_incref(document), record_bool(document, "listing")};
    rules_add(&policy->allow, json_object_get(document, "allow"));
    rules_add(&policy->deny, json_object_get(document, "deny"));
    rules_add(&policy->declared, json_object_get(document, "declared"));
    rules_add(&policy->declared, json_object_get(document, "redirects"));
    rules_add(&policy->quiet, json_object_get(document, "quiet"));
    rules_add(&policy->mirrors, json_object_get(document, "mirrors"));
    add_routes(policy, json_object_get(document, "services"));
    rules_add(&policy->ask, json_object_get(document, "ask"));
    policy->asks_for_github = record_bool(document, ASK_GITHUB_WRITES);
}

void policy_free(struct policy *policy)
{
    rules_free(&policy->allow);
    rules_free(&policy->deny);
    rules_free(&policy->declared);
    rules_free(&policy->mirrors);
    rules_free(&policy->quiet);
    rules_free(&policy->ask);
    EACH (route, policy->routes, policy->route_count)
        rule_free(&route->rule);
    free(policy->routes);
    json_decref(policy->document);
    *policy = (struct policy){0};
}

static bool is_listed(const struct policy *policy, const char *host, int port, bool partial)
{
    return policy->listing && (any_covers(&policy->allow, host, port, partial) ||
                               any_covers(&policy->declared, host, port, partial) ||
                               any_covers(&policy->mirrors, host, port, partial));
}

enum access policy_connection(const struct policy *policy, const char *host, int port, bool granted)
{
    if (rules_cover(&policy->deny, host, port))
        return ACCESS_DENIED;
    if (policy_route(policy, &(struct policy_request){host, port}))
        return ACCESS_INSPECTED;
    if (policy->listing &&
        (any_covers(&policy->ask, host, port, false) || any_covers(&policy->ask, host, port, true)))
        return ACCESS_INSPECTED;
    if ((granted && policy->listing) || is_listed(policy, host, port, false))
        return any_covers(&policy->deny, host, port, true) ? ACCESS_INSPECTED : ACCESS_ALLOWED;
    if (is_listed(policy, host, port, true))
        return ACCESS_INSPECTED;
    if (!policy->listing)
        return ACCESS_DENIED;
    if (rules_cover(&policy->quiet, host, port))
        return ACCESS_QUIET;
    return any_covers(&policy->quiet, host, port, true) ? ACCESS_INSPECTED : ACCESS_UNLISTED;
}

static bool cover_request(const struct rules *rules, const struct policy_request *request,
                          bool in_doubt)
{
    EACH (rule, rules->items, rules->count)
        if (rule_covers(rule, request->host, request->port) &&
            rule_covers_request(rule, request->method, request->target, in_doubt))
            return true;
    return false;
}

enum access policy_request(const struct policy *policy, const struct policy_request *request)
{
    if (cover_request(&policy->deny, request, true))
        return ACCESS_DENIED;
    bool listed = request->granted || cover_request(&policy->allow, request, false) ||
                  cover_request(&policy->declared, request, false) ||
                  cover_request(&policy->mirrors, request, false);
    if (policy->listing && listed)
        return ACCESS_ALLOWED;
    return cover_request(&policy->quiet, request, false) ? ACCESS_QUIET : ACCESS_UNLISTED;
}

/* An exact name beats a wildcard, a longer wildcard a shorter one, and then the longer path. */
static size_t precision(const struct rule *rule)
{
    size_t host = rule->host[0] == '*' ? strlen(rule->host) : 1 << 10;
    return host << 20 | (rule->path ? strlen(rule->path) : 0);
}

/* Google's APIs have the operation at the end of the path, where no rule looks. */
static bool ends_well(const struct route *route, const char *target)
{
    const json_t *endings = json_object_get(route->auth, "endings");
    AUTO_FREE char *path = endings ? mem_strndup(target, strcspn(target, "?")) : NULL;
    EACH_ITEM (ending, endings) {
        if (text_ends(path, json_string_value(ending)))
            return true;
    }
    return !endings;
}

const struct route *policy_route(const struct policy *policy, const struct policy_request *request)
{
    const struct route *best = NULL;
    EACH (route, policy->routes, policy->route_count) {
        const struct rule *rule = &route->rule;
        if (rule_covers(rule, request->host, request->port) &&
            (!request->target ||
             (rule_covers_request(rule, request->method, request->target, false) &&
              ends_well(route, request->target))) &&
            (!best || precision(rule) > precision(&best->rule)))
            best = route;
    }
    return best;
}

bool policy_is_model(const struct route *route)
{
    return route && (record_bool(route->service, "model") || record_bool(route->auth, "model"));
}

bool policy_may_be_private(const struct policy *policy, const char *host, int port)
{
    /* Allowing a name is not enough: whoever owns it chooses its address. */
    bool is_address = inet_pton(AF_INET, host, &(struct in_addr){0}) == 1;
    EACH (rule, policy->allow.items, policy->allow.count)
        if (is_address && text_equal(rule->host, host) && rule_covers(rule, host, port))
            return true;
    return rules_cover(&policy->mirrors, host, port);
}

const char *policy_account_advice(const struct policy *policy, const char *host, int port)
{
    struct policy keyless = {0};
    add_routes(&keyless, json_object_get(policy->document, "keyless"));
    const struct route *route = policy_route(&keyless, &(struct policy_request){host, port});
    const char *advice = route ? record_text(route->service, "advice") : NULL;
    policy_free(&keyless);
    return advice;
}

struct cidr {
    uint8_t start[4];
    int bits;
};

static bool is_within(const void *bytes, struct cidr range)
{
    uint32_t address, start;
    memcpy(&address, bytes, sizeof address);
    memcpy(&start, range.start, sizeof start);
    return !(ntohl(address ^ start) >> (32 - range.bits));
}

static enum address_kind kind_of_v4(const void *bytes)
{
    static const struct cidr closed[] = {
        {{0}, 8},          {{10}, 8},
        {{100, 64}, 10},   {{127}, 8},
        {{169, 254}, 16},  {{172, 16}, 12},
        {{192, 0, 0}, 24}, {{192, 168}, 16},
        {{224}, 3},        {{168, 63, 129, 16}, 32} /* Azure's host */};
    for (size_t i = 0; i < COUNT(closed); i++)
        if (is_within(bytes, closed[i]))
            return ADDRESS_PRIVATE;
    return is_within(bytes, (struct cidr){{198, 18}, 15}) ? ADDRESS_FAKE : ADDRESS_PUBLIC;
}

enum address_kind policy_address_kind(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return kind_of_v4(&((const struct sockaddr_in *)address)->sin_addr);
    if (address->sa_family != AF_INET6)
        return ADDRESS_PRIVATE;
    static const uint8_t mapped[12] = {[10] = 0xff, 0xff}, nat64[12] = {0, 0x64, 0xff, 0x9b};
    static const uint8_t six_to_four[] = {0x20, 2}, teredo[] = {0x20, 1, 0, 0};
    const uint8_t *bytes = ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr;
    if (memcmp(bytes, mapped, sizeof mapped) == 0 || memcmp(bytes, nat64, sizeof nat64) == 0)
        return kind_of_v4(bytes + sizeof mapped);
    if (memcmp(bytes, six_to_four, sizeof six_to_four) == 0)
        return kind_of_v4(bytes + sizeof six_to_four);
    bool is_global = bytes[0] >> 5 == 1; /* 2000::/3 */
    return is_global && memcmp(bytes, teredo, sizeof teredo) != 0 ? ADDRESS_PUBLIC
                                                                  : ADDRESS_PRIVATE;
}

enum address_kind policy_name_kind(const struct addrinfo *addresses)
{
    enum address_kind kind = ADDRESS_PUBLIC;
    for (const struct addrinfo *each = addresses; each && kind != ADDRESS_FAKE;
         each = each->ai_next)
        if (policy_address_kind(each->ai_addr) != ADDRESS_PUBLIC)
            kind = policy_address_kind(each->ai_addr);
    return kind;
}
