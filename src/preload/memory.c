/*
 * The C library asks the kernel how much memory there is, and hears the host's total. Java and
 * others size themselves by that. This gives them /proc/meminfo's figures, which show the limit.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

long __sysconf(int name); /* the C library's own */

static long pages_in_meminfo(const char *key, long otherwise)
{
    char text[128] = "";
    int before = errno, fd = open("/proc/meminfo", O_RDONLY | O_CLOEXEC);
    const char *at = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? strstr(text, key) : NULL;
    if (fd >= 0)
        close(fd);
    errno = before;
    if (!at)
        return otherwise;
    long kilobytes = 0; /* strtol() would ask for a newer C library */
    for (at += strlen(key); *at == ' ' || (*at >= '0' && *at <= '9'); at++)
        kilobytes = *at == ' ' ? kilobytes : kilobytes * 10 + (*at - '0');
    return kilobytes / (__sysconf(_SC_PAGESIZE) / 1024);
}

__attribute__((visibility("default"))) long sysconf(int name)
{
    long value = __sysconf(name);
    bool is_total = name == _SC_PHYS_PAGES;
    return is_total || name == _SC_AVPHYS_PAGES
               ? pages_in_meminfo(is_total ? "MemTotal:" : "MemFree:", value)
               : value;
}
