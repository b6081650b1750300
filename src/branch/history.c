#include "branch/history.h"

#include <math.h>

enum { LONGEST_GAP = 60 };

/* A counter that went back belongs to a new boot. */
static float rate(int64_t before, int64_t now, double seconds)
{
    if (now < 0)
        return -1;
    return before < 0 || now < before || seconds <= 0 ? 0 : (float)((now - before) / seconds);
}

static int64_t traffic(const struct usage *usage)
{
    return usage->received < 0 ? -1 : usage->received + usage->sent;
}

void history_add(struct history *history, const struct usage *usage, uint64_t now_ms)
{
    double seconds = history->total ? (double)(now_ms - history->last_ms) / 1000 : 0;
    float cpu = rate(history->last.cpu_us, usage->cpu_us, seconds);
    /* A graph has a sample for each second, also where a host is asked less often. */
    for (long left = CLAMP((long)(seconds + 0.25), 1, LONGEST_GAP); left; left--)
        history->samples[history->total++ % HISTORY_LENGTH] =
            (struct sample){cpu < 0 ? -1 : cpu / 10000, usage->memory, usage->disk,
                            rate(traffic(&history->last), traffic(usage), seconds)};
    history->last = *usage;
    history->last_ms = now_ms;
}

struct sample history_latest(const struct history *history)
{
    return history->total ? history->samples[(history->total - 1) % HISTORY_LENGTH]
                          : (struct sample){-1, -1, -1, -1};
}

json_t *history_pack(const struct history *history, size_t count)
{
    json_t *samples = json_array();
    count = MIN(count, MIN(history->total, HISTORY_LENGTH));
    for (size_t i = history->total - count; i < history->total; i++) {
        const struct sample *sample = &history->samples[i % HISTORY_LENGTH];
        json_array_append_new(
            samples, json_pack("[fIII]", round(sample->cpu * 10.0) / 10, (json_int_t)sample->memory,
                               (json_int_t)sample->disk, (json_int_t)sample->network));
    }
    return samples;
}
