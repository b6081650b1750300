/* Any packet for the guest's resolver: a reply echoes its id, is no amplifier, and is not answered.
 */
#include "guest/dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { ANSWER_SIZE = 28 };
    static struct dns_table table;
    AUTO_BUF struct buf reply = {0};
    AUTO_BUF struct buf again = {0};
    if (dns_answer(&table, data, size, &reply) &&
        (memcmp(reply.data, data, 2) != 0 || reply.length > size + ANSWER_SIZE ||
         dns_answer(&table, (const uint8_t *)reply.data, reply.length, &again)))
        abort();
    return 0;
}
