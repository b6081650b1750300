#include "agent/region.h"

#include "base/text.h"

#define MARK "\n tmux "

enum { LARGEST = 10000 };

static int read_number(char **next)
{
    long number = strtol(*next, next, 10);
    return (int)CLAMP(number, 0, LARGEST);
}

static void read_region(const char *text, struct region *region)
{
    AUTO_FREE char *line = mem_strndup(text, strcspn(text, "\n"));
    char *next = line;
    region->nested = true;
    region->left = read_number(&next);
    region->top = read_number(&next);
    region->cols = read_number(&next);
    region->rows = read_number(&next);
    region->hidden = !read_number(&next);
    region->unfocused = !read_number(&next);
    mem_replace(&region->title, next + (*next == ' '));
}

const struct agent *region_recognize(const struct roster *roster, const char *programs,
                                     struct buf *line, struct region *region)
{
    free(region->title);
    *region = (struct region){0};
    for (;;) {
        const char *mark = strstr(programs, MARK);
        AUTO_FREE char *lines =
            mem_strndup(programs, mark ? (size_t)(mark - programs) : strlen(programs));
        const struct agent *agent = roster_recognize(roster, lines, line);
        if (agent || !mark)
            return agent;
        read_region(mark + strlen(MARK), region);
        programs = strchrnul(mark + 1, '\n');
    }
}
