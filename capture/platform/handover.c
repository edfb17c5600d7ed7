/* The handover on Linux: an abstract Unix socket, which leaves no file behind. */
#include "capture/platform/handover.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PART = ID_TEXT_SIZE - 1 };

struct message {
    struct msghdr header;
    struct iovec data;
    char secret[PART];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct message *message) {
    memset(message, 0, sizeof *message);
    message->data = (struct iovec){message->secret, PART};
    message->header.msg_iov = &message->data;
    message->header.msg_iovlen = 1;
    message->header.msg_control = message->control;
    message->header.msg_controllen = sizeof message->control;
}

static socklen_t socket_name(struct sockaddr_un *name, const char *address) {
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "proflua-%.32s", address);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static int32_t peer_pid(int connection) {
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid;
}

int handover_send(const char *address, int mapping_file, int32_t *recorder_pid) {
    if (strlen(address) != 2 * PART) return EINVAL;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0) return errno;
    struct message message;
    prepare(&message);
    memcpy(message.secret, address + PART, PART);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof mapping_file);
    memcpy(CMSG_DATA(rights), &mapping_file, sizeof mapping_file);

    struct sockaddr_un name;
    socklen_t size = socket_name(&name, address);
    bool sent = !TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&name, size)) &&
                TEMP_FAILURE_RETRY(sendmsg(connection, &message.header, MSG_NOSIGNAL)) == PART;
    int failure = sent ? 0 : errno;
    *recorder_pid = peer_pid(connection);
    close(connection);
    return failure;
}

int handover_listen(char address[RECORDER_ADDRESS_SIZE]) {
    for (size_t part = 0; part < 2; part++) {
        uint8_t id[16];
        platform_random_id(id);
        id_to_text(id, address + part * PART);
    }
    struct sockaddr_un name;
    socklen_t size = socket_name(&name, address);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) return -1;
    if (!bind(listener, (struct sockaddr *)&name, size) && !listen(listener, SOMAXCONN))
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

int handover_accept(int listener) {
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

enum handover_result handover_receive(int connection, const char *address, int *mapping_file,
                                      int32_t *pid) {
    struct message message;
    prepare(&message);
    ssize_t size = recvmsg(connection, &message.header, MSG_CMSG_CLOEXEC);
    if (size < 0) return errno == EAGAIN || errno == EINTR ? HANDOVER_NOT_YET : HANDOVER_REFUSED;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    if (!rights || rights->cmsg_type != SCM_RIGHTS || rights->cmsg_len < CMSG_LEN(sizeof(int)))
        return HANDOVER_REFUSED;
    memcpy(mapping_file, CMSG_DATA(rights), sizeof *mapping_file);
    if (size != PART || memcmp(message.secret, address + PART, PART) != 0) {
        close(*mapping_file);
        return HANDOVER_REFUSED;
    }
    *pid = peer_pid(connection);
    return HANDOVER_DONE;
}
