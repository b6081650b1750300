#include "engine/local/common/ending.h"

#include "base/file.h"
#include "base/record.h"

#include <fcntl.h>
#include <unistd.h>

enum { FORMAT = 1 };

int ending_open(const char *run_folder, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/" ENDING_FILE, run_folder);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        error_errno(error, "cannot create %s", path);
    return fd;
}

void ending_report(int fd, enum ending ending)
{
    file_write_fd(fd, &(char){(char)('0' + ending)}, 1);
}

enum ending ending_find(const char *run_folder, bool memory_ran_out)
{
    AUTO_FREE char *path = mem_printf("%s/" ENDING_FILE, run_folder);
    AUTO_BUF struct buf text = {0};
    if (!file_read(path, 64, &text, NULL)) /* an older release's monitor writes no such file */
        return ENDING_NONE;
    long reported = strtol(buf_text(&text), NULL, 10);
    if (reported == ENDING_CLEAN || reported == ENDING_PANIC)
        return reported;
    return memory_ran_out ? ENDING_OUT_OF_MEMORY : ENDING_KILLED;
}

static char *kept_path(const char *store, const char *id)
{
    return mem_printf("%s/machines/%s/" ENDING_FILE ".json", store, id);
}

void ending_keep(const char *store, const char *id, enum ending ending)
{
    AUTO_FREE char *path = kept_path(store, id);
    json_auto_t *record = json_pack("{si}", "ending", ending);
    if (ending > ENDING_CLEAN)
        record_save(path, FORMAT, record, NULL);
    else
        unlink(path);
}

const char *ending_explain(const char *store, const char *id)
{
    AUTO_FREE char *path = kept_path(store, id);
    json_auto_t *record = record_load(path, FORMAT, NULL);
    switch (record_int(record, "ending")) {
    case ENDING_KILLED:
        return "it was killed, or the host went down";
    case ENDING_OUT_OF_MEMORY:
        return "it ran out of memory";
    case ENDING_PANIC:
        return "its kernel panicked";
    default:
        return NULL;
    }
}
