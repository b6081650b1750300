/* The least init that reaches a root disk: loads /0.ko, /1.ko and so on, and boots /dev/vda. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    for (int number = 0;; number++) {
        char path[32];
        snprintf(path, sizeof path, "/%d.ko", number);
        int module = open(path, O_RDONLY | O_CLOEXEC);
        if (module < 0)
            break;
        syscall(SYS_finit_module, module, "", 0);
    }
    mkdir("/sysroot", 0755);
    if (mount("devtmpfs", "/dev", "devtmpfs", 0, NULL) == 0 &&
        mount("/dev/vda", "/sysroot", "ext4", 0, NULL) == 0 && chdir("/sysroot") == 0 &&
        mount(".", "/", NULL, MS_MOVE, NULL) == 0 && chroot(".") == 0)
        execl("/sbin/init", "/sbin/init", NULL);
    perror("disk_init");
    return 1;
}
