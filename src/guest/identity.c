#include "guest/identity.h"

#include "base/mem.h"
#include "guest/provision.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void identity_write(void)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    AUTO_FREE char *line = mem_printf("%s\n", name);
    provision_file("/etc/hostname", line);
    AUTO_FREE char *address = mem_printf("127.0.1.1 %s\n", name);
    provision_hosts("127.0.1.1 ", address);
}

int identity_assume(const char *name)
{
    if (sethostname(name, strlen(name)) < 0) {
        perror("sethostname");
        return 1;
    }
    umask(022);
    identity_write();
    return 0;
}
