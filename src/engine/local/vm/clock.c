#include "engine/local/vm/clock.h"

#include <stdint.h>
#include <time.h>
#include <unistd.h>

enum { TRIES = 16, SPAN_US = 20 * 1000 };

struct instant {
    uint64_t cycles, ns;
};

static uint64_t read_cycles(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0; /* no other host runs virtual machines */
#endif
}

/* Of several readings, the one that was interrupted least. */
static struct instant read_both(void)
{
    struct instant best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        struct timespec now;
        uint64_t before = read_cycles();
        clock_gettime(CLOCK_MONOTONIC, &now);
        uint64_t took = read_cycles() - before;
        if (took < shortest) {
            shortest = took;
            best = (struct instant){before + took / 2, now.tv_sec * 1000000000ULL + now.tv_nsec};
        }
    }
    return best;
}

long clock_cycle_khz(void)
{
    struct instant first = read_both();
    usleep(SPAN_US);
    struct instant last = read_both();
    return (long)((double)(last.cycles - first.cycles) * 1e6 / (double)(last.ns - first.ns));
}
