#include "guest/dns.h"

#include <arpa/inet.h>
#include <ctype.h>

enum { HEADER = 12, LONGEST_LABEL = 63, LONGEST_NAME = 253, PROBES = 16 };
enum { TYPE_A = 1, TYPE_PTR = 12, TYPE_AAAA = 28, CLASS_IN = 1 };
enum { NO_ERROR, FORMAT_ERROR, NO_SUCH_NAME = 3, NOT_IMPLEMENTED };
enum { IS_REPLY = 0x80, OPCODE = 0x78, WANTS_RECURSION = 1, HAS_RECURSION = 0x80 };

uint32_t dns_address(struct dns_table *table, const char *name)
{
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    uint32_t slot = 0;
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        slot = 1 + (hash + probe) % (DNS_NAMES - 2);
        if (!table->names[slot] || strcmp(table->names[slot], name) == 0)
            break;
    }
    mem_replace(&table->names[slot], name);
    return DNS_FIRST_NAME + slot;
}

const char *dns_name(const struct dns_table *table, uint32_t address)
{
    return address - DNS_FIRST_NAME < DNS_NAMES ? table->names[address - DNS_FIRST_NAME] : NULL;
}

/* Returns where the question ends, or 0. The first question cannot use name compression. */
static size_t read_question(const uint8_t *query, size_t length, struct buf *name)
{
    size_t at = HEADER;
    while (at < length && query[at]) {
        size_t size = query[at++];
        if (size > LONGEST_LABEL || size > length - at)
            return 0;
        if (name->length)
            buf_add_char(name, '.');
        for (; size; size--, at++)
            buf_add_char(name, isgraph(query[at]) && query[at] != '.' ? tolower(query[at]) : '?');
    }
    return at + 5 <= length && name->length <= LONGEST_NAME ? at + 5 : 0;
}

/* RFC 6761 keeps these for the machine's own loopback. */
static bool is_under_localhost(const struct buf *name)
{
    const char *last_label = strrchr(buf_text(name), '.');
    return last_label && strcmp(last_label, ".localhost") == 0;
}

static void add_answer(struct buf *reply, uint8_t type, const void *address, uint8_t size)
{
    /* It points back at the question's name, and lasts 60 seconds. */
    const uint8_t record[] = {0xc0, HEADER, 0, type, 0, CLASS_IN, 0, 0, 0, 60, 0, size};
    buf_add(reply, record, sizeof record);
    buf_add(reply, address, size);
}

bool dns_answer(struct dns_table *table, const uint8_t *query, size_t length, struct buf *reply)
{
    if (length < HEADER || query[2] & IS_REPLY)
        return false;
    AUTO_BUF struct buf name = {0};
    size_t end = query[4] == 0 && query[5] == 1 ? read_question(query, length, &name) : 0;
    int type = end ? query[end - 4] << 8 | query[end - 3] : 0;
    int code = query[2] & OPCODE  ? NOT_IMPLEMENTED
               : !end             ? FORMAT_ERROR
               : type == TYPE_PTR ? NO_SUCH_NAME
                                  : NO_ERROR;
    bool is_own = is_under_localhost(&name);
    bool answers = code == NO_ERROR && (type == TYPE_A || (is_own && type == TYPE_AAAA)) &&
                   name.length && (query[end - 2] << 8 | query[end - 1]) == CLASS_IN;
    uint8_t header[HEADER] = {query[0],
                              query[1],
                              IS_REPLY | (query[2] & (OPCODE | WANTS_RECURSION)),
                              HAS_RECURSION | code,
                              [5] = end != 0,
                              [7] = answers};
    buf_add(reply, header, sizeof header);
    if (end)
        buf_add(reply, query + HEADER, end - HEADER);
    if (answers && type == TYPE_AAAA) {
        add_answer(reply, type, &in6addr_loopback, sizeof in6addr_loopback);
    } else if (answers) {
        uint32_t address = htonl(is_own ? INADDR_LOOPBACK : dns_address(table, name.data));
        add_answer(reply, type, &address, sizeof address);
    }
    return true;
}
