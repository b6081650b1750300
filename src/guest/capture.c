#include "guest/capture.h"

#include "base/file.h"
#include "guest/dns.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/ip.h>

/* Only our route gives a connection this source, which is how the rules know it. */
#define OUTBOUND_SOURCE (DNS_SERVER + 1)
#define TABLE "coppice"

enum { LOOPBACK_INDEX = 1, BEFORE_OTHER_NAT = -110, TABLE_OWNED = 2 };

static size_t begin_message(struct buf *out, int type, int flags, const void *header, size_t size)
{
    size_t start = out->length;
    struct nlmsghdr message = {.nlmsg_type = type, .nlmsg_flags = NLM_F_REQUEST | flags};
    buf_add(out, &message, sizeof message);
    buf_add(out, header, size);
    return start;
}

static void end_message(struct buf *out, size_t start)
{
    memcpy(out->data + start, &(uint32_t){out->length - start}, sizeof(uint32_t));
}

static void add_bytes(struct buf *out, int type, const void *bytes, size_t size)
{
    buf_add(out, &(struct nlattr){NLA_HDRLEN + size, type}, NLA_HDRLEN);
    buf_add(out, bytes, size);
    buf_add(out, "\0\0\0", NLA_ALIGN(size) - size);
}

static void add_number(struct buf *out, int type, uint32_t number)
{
    add_bytes(out, type, &(uint32_t){htonl(number)}, sizeof number);
}

static void add_text(struct buf *out, int type, const char *text)
{
    add_bytes(out, type, text, strlen(text) + 1);
}

static size_t begin_nest(struct buf *out, int type)
{
    add_bytes(out, type | NLA_F_NESTED, "", 0);
    return out->length - NLA_HDRLEN;
}

static void end_nest(struct buf *out, size_t start)
{
    memcpy(out->data + start, &(uint16_t){out->length - start}, sizeof(uint16_t));
}

/* The kernel has done the work by the time that send() returns, and answers only failures. */
static bool submit(int fd, struct buf *out)
{
    bool ok = send(fd, out->data, out->length, 0) >= 0;
    int cause = errno;
    buf_truncate(out, 0);
    struct {
        struct nlmsghdr header;
        struct nlmsgerr body;
    } reply;
    while (recv(fd, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply) {
        if (ok && reply.body.error && reply.body.error != -EEXIST) {
            ok = false;
            cause = -reply.body.error;
        }
    }
    errno = cause;
    return ok;
}

static bool add_routes(bool everything)
{
    AUTO_FD int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    AUTO_BUF struct buf out = {0};
    struct ifinfomsg up = {.ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    end_message(&out, begin_message(&out, RTM_NEWLINK, 0, &up, sizeof up));
    for (uint32_t address = DNS_SERVER; address <= OUTBOUND_SOURCE; address++) {
        struct ifaddrmsg header = {AF_INET, 32, .ifa_index = LOOPBACK_INDEX};
        size_t start = begin_message(&out, RTM_NEWADDR, NLM_F_CREATE, &header, sizeof header);
        add_number(&out, IFA_LOCAL, address);
        end_message(&out, start);
    }
    struct rtmsg route = {AF_INET,
                          everything ? 0 : 16,
                          .rtm_table = RT_TABLE_MAIN,
                          .rtm_protocol = RTPROT_STATIC,
                          .rtm_scope = RT_SCOPE_LINK,
                          .rtm_type = RTN_UNICAST};
    size_t start = begin_message(&out, RTM_NEWROUTE, NLM_F_CREATE, &route, sizeof route);
    add_number(&out, RTA_DST, everything ? 0 : DNS_FIRST_NAME);
    add_number(&out, RTA_PREFSRC, OUTBOUND_SOURCE);
    add_bytes(&out, RTA_OIF, &(int){LOOPBACK_INDEX}, sizeof(int));
    end_message(&out, start);
    return fd >= 0 && submit(fd, &out);
}

/* Each of these three kinds of request has the table's name as its first attribute. */
static size_t begin_in_table(struct buf *out, int type)
{
    size_t start = begin_message(out, NFNL_SUBSYS_NFTABLES << 8 | type, NLM_F_CREATE | NLM_F_APPEND,
                                 &(struct nfgenmsg){NFPROTO_IPV4}, sizeof(struct nfgenmsg));
    add_text(out, NFTA_TABLE_NAME, TABLE);
    return start;
}

/* Takes the expression's attributes, and leaves them empty. */
static void add_expression(struct buf *rule, const char *name, struct buf *attributes)
{
    size_t element = begin_nest(rule, NFTA_LIST_ELEM);
    add_text(rule, NFTA_EXPR_NAME, name);
    add_bytes(rule, NFTA_EXPR_DATA | NLA_F_NESTED, attributes->data, attributes->length);
    end_nest(rule, element);
    buf_free(attributes);
}

static void add_value(struct buf *out, int type, uint32_t value, size_t leading_bytes)
{
    size_t start = begin_nest(out, type);
    add_bytes(out, NFTA_DATA_VALUE, &(uint32_t){htonl(value)}, leading_bytes);
    end_nest(out, start);
}

/* Compares bytes of the IP header with the leading bytes of `value`. */
static void add_match(struct buf *rule, size_t offset, int operator, uint32_t value, size_t bytes)
{
    struct buf part = {0};
    add_number(&part, NFTA_PAYLOAD_DREG, NFT_REG_1);
    add_number(&part, NFTA_PAYLOAD_BASE, NFT_PAYLOAD_NETWORK_HEADER);
    add_number(&part, NFTA_PAYLOAD_OFFSET, offset);
    add_number(&part, NFTA_PAYLOAD_LEN, bytes);
    add_expression(rule, "payload", &part);
    add_number(&part, NFTA_CMP_SREG, NFT_REG_1);
    add_number(&part, NFTA_CMP_OP, operator);
    add_value(&part, NFTA_CMP_DATA, value, bytes);
    add_expression(rule, "cmp", &part);
}

static void add_constant(struct buf *rule, int target, uint32_t value, size_t bytes)
{
    struct buf part = {0};
    add_number(&part, NFTA_IMMEDIATE_DREG, target);
    add_value(&part, NFTA_IMMEDIATE_DATA, value, bytes);
    add_expression(rule, "immediate", &part);
}

static void add_redirect(struct buf *rule)
{
    add_match(rule, offsetof(struct iphdr, protocol), NFT_CMP_EQ, IPPROTO_TCP << 24, 1);
    add_constant(rule, NFT_REG_1, DNS_SERVER, 4);
    add_constant(rule, NFT_REG_2, CAPTURE_PORT << 16, 2);
    struct buf part = {0};
    add_number(&part, NFTA_NAT_TYPE, NFT_NAT_DNAT);
    add_number(&part, NFTA_NAT_FAMILY, NFPROTO_IPV4);
    add_number(&part, NFTA_NAT_REG_ADDR_MIN, NFT_REG_1);
    add_number(&part, NFTA_NAT_REG_PROTO_MIN, NFT_REG_2);
    add_expression(rule, "nat", &part);
}

static void add_drop(struct buf *rule)
{
    struct buf part = {0};
    add_number(&part, NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT);
    size_t data = begin_nest(&part, NFTA_IMMEDIATE_DATA);
    size_t verdict = begin_nest(&part, NFTA_DATA_VERDICT);
    add_number(&part, NFTA_VERDICT_CODE, NF_DROP);
    end_nest(&part, verdict);
    end_nest(&part, data);
    add_expression(rule, "immediate", &part);
}

/* TCP is redirected. The rest is dropped, or the guest would answer its own pings to the world. */
static void add_chain(struct buf *out, const char *name, int hook)
{
    size_t start = begin_in_table(out, NFT_MSG_NEWCHAIN);
    add_text(out, NFTA_CHAIN_NAME, name);
    add_text(out, NFTA_CHAIN_TYPE, "nat");
    size_t nest = begin_nest(out, NFTA_CHAIN_HOOK);
    add_number(out, NFTA_HOOK_HOOKNUM, hook);
    add_number(out, NFTA_HOOK_PRIORITY, BEFORE_OTHER_NAT);
    end_nest(out, nest);
    end_message(out, start);
    void (*const outcomes[])(struct buf *) = {add_redirect, add_drop};
    for (size_t i = 0; i < COUNT(outcomes); i++) {
        start = begin_in_table(out, NFT_MSG_NEWRULE);
        add_text(out, NFTA_RULE_CHAIN, name);
        nest = begin_nest(out, NFTA_RULE_EXPRESSIONS);
        if (hook == NF_INET_LOCAL_OUT) {
            add_match(out, offsetof(struct iphdr, saddr), NFT_CMP_EQ, OUTBOUND_SOURCE, 4);
            add_match(out, offsetof(struct iphdr, daddr), NFT_CMP_NEQ, DNS_SERVER, 3);
        } else {
            add_match(out, offsetof(struct iphdr, daddr), NFT_CMP_EQ, DNS_FIRST_NAME, 2);
        }
        outcomes[i](out);
        end_nest(out, nest);
        end_message(out, start);
    }
}

static bool add_rules(int fd, uint32_t table_flags)
{
    AUTO_BUF struct buf out = {0};
    struct nfgenmsg batch = {.res_id = htons(NFNL_SUBSYS_NFTABLES)};
    end_message(&out, begin_message(&out, NFNL_MSG_BATCH_BEGIN, 0, &batch, sizeof batch));
    size_t start = begin_in_table(&out, NFT_MSG_NEWTABLE);
    add_number(&out, NFTA_TABLE_FLAGS, table_flags);
    end_message(&out, start);
    add_chain(&out, "output", NF_INET_LOCAL_OUT);
    add_chain(&out, "containers", NF_INET_PRE_ROUTING);
    end_message(&out, begin_message(&out, NFNL_MSG_BATCH_END, 0, &batch, sizeof batch));
    return submit(fd, &out);
}

int capture_start(bool everything, struct error *error)
{
    /* An owned table survives `nft flush ruleset`; kernels before 5.13 have no such thing. */
    AUTO_FD int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER);
    if (fd < 0 || (!add_rules(fd, TABLE_OWNED) && !add_rules(fd, 0)))
        error_errno(error, "the kernel has no NAT for nftables");
    else if (!add_routes(everything))
        error_errno(error, "cannot add a route");
    else
        return file_take(&fd);
    return -1;
}
