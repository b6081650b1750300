/*
 * The guest's resolver. Every name gets a made-up address that stands for it, so a look-up tells
 * nobody anything; those under .localhost get the loopback. Addresses are in host byte order.
 */
#pragma once

#include "base/buf.h"

#include <stdint.h>

/* All from the range that RFC 2544 keeps off the internet. */
#define DNS_SERVER 0xc6120001U /* 198.18.0.1 */
#define DNS_SERVER_TEXT "198.18.0.1"
#define DNS_FIRST_NAME 0xc6130000U /* 198.19.0.0/16 */

enum { DNS_NAMES = 1 << 16 };

struct dns_table {
    char *names[DNS_NAMES];
};

/* It depends on the name alone unless names collide, so it outlasts a restart of the helper. */
uint32_t dns_address(struct dns_table *table, const char *name);
const char *dns_name(const struct dns_table *table, uint32_t address); /* or NULL */
/* Appends the reply. False for a packet that deserves none. */
bool dns_answer(struct dns_table *table, const uint8_t *query, size_t length, struct buf *reply);
