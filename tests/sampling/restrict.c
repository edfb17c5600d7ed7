/* restrict WHAT COMMAND...: runs a command with less than it would be permitted.
 *
 * `perf` refuses it perf_event_open, as a container's seccomp policy does; `both` refuses ptrace
 * too; and `privileges` leaves it no capabilities, as an ordinary user has none. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuse(unsigned call) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int drop_privileges(void) {
    for (int capability = 0; !geteuid() && prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
        if (prctl(PR_CAPBSET_DROP, capability)) return 1;
    return 0;
}

int main(int count, char **words) {
    if (count < 3) return 2;
    int failed = !strcmp(words[1], "privileges") ? drop_privileges() : refuse(SYS_perf_event_open);
    if (!failed && !strcmp(words[1], "both")) failed = refuse(SYS_ptrace);
    if (!failed) execvp(words[2], words + 2);
    perror("restrict");
    return 99;
}
