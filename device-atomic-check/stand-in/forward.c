// Sends each CUDA call to the checker, and serves the checker's requests until the call returns.
// It knows nothing of CUDA. `src/program.rs` is the other end.
#define _GNU_SOURCE
#include "export.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { RETURN, READ, WRITE, MERGE, LENGTH, ALLOCATE, RELEASE, PRINT, CALL, LOOK_UP, EXIT };
enum { NOT_PERMITTED = 800, UNCHECKED = 2, LONGEST_NAME = 128 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int checker = -1;
static __thread int is_in_call;

static void fail(void) {
    // The program passed a bad pointer, on which CUDA would have crashed too.
    if (errno == EFAULT) raise(SIGSEGV);
    fputs("error: this process cannot reach device-atomic-check\n", stderr);
    _exit(UNCHECKED);
}

// Unlike `write`, `send` does not count as output in /proc, where the checker looks for that.
static void put(const void* bytes, word len) {
    for (word done = 0; done < len;) {
        ssize_t sent = send(checker, (const char*)bytes + done, len - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) fail();
        if (sent > 0) done += sent;
    }
}

static void get(void* bytes, word len) {
    for (word done = 0; done < len;) {
        errno = 0;
        ssize_t got = recv(checker, (char*)bytes + done, len - done, 0);
        if (got <= 0 && errno != EINTR) fail();
        if (got > 0) done += got;
    }
}

static void answer(word value) { put(&value, sizeof value); }

static char* get_text(word len) {
    char* text = calloc(len + 1, 1);
    if (!text) fail();
    get(text, len);
    return text;
}

// A forked process gets a connection, and so a device, of its own.
static void forget_parent(void) {
    close(checker);
    checker = -1;
    pthread_mutex_init(&turn, NULL);
}

static void connect_to_checker(void) {
    static int has_handler;
    if (!has_handler++) pthread_atfork(NULL, NULL, forget_parent);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char* path = getenv("DEVICE_ATOMIC_CHECK_SOCKET");
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "");
    checker = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!path || connect(checker, (struct sockaddr*)&address, sizeof address)) fail();
}

// Zeroed memory between two gaps, so that an overrun does not land in the next allocation.
static word allocate(word len) {
    const word gap = 1 << 20;
    if (len > UINT64_MAX - 2 * gap) return 0;
    char* start = mmap(NULL, len + 2 * gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return 0;
    if (!mprotect(start + gap, len, PROT_READ | PROT_WRITE)) return (word)(start + gap);
    munmap(start, len + 2 * gap);
    return 0;
}

static word serve(void) {
    for (;;) {
        word request[5];
        get(request, sizeof request);
        word a = request[1], b = request[2], c = request[3], d = request[4];
        char* text;
        switch (request[0]) {
            case RETURN: return a;
            case READ: put((void*)a, b); break;
            case WRITE:
                get((void*)a, b);
                answer(0);
                break;
            case MERGE:
                text = get_text(2 * b);
                for (word at = 0; at < b; at++)
                    if (text[at] != text[b + at]) ((char*)a)[at] = text[b + at];
                free(text);
                answer(0);
                break;
            case LENGTH: answer(strlen((char*)a)); break;
            case ALLOCATE: answer(allocate(a)); break;
            case RELEASE:
                // The addresses stay taken, so that a use after the free is caught.
                mmap((void*)a, b, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
                break;
            case PRINT:
                text = get_text(a);
                fwrite(text, 1, a, stdout);
                fflush(stdout);
                free(text);
                break;
            case CALL: answer(((word(*)(word, word, word))a)(b, c, d)); break;
            case LOOK_UP:
                text = get_text(a);
                answer((word)dlsym(RTLD_DEFAULT, text));
                free(text);
                break;
            case EXIT: fflush(stdout); _exit(a);
        }
    }
}

word device_atomic_check_forward(word runtime, const char* name, const word* arguments) {
    // CUDA forbids its calls in a callback.
    if (is_in_call) return NOT_PERMITTED;
    int saved = errno;
    is_in_call = 1;
    pthread_mutex_lock(&turn);
    if (checker < 0) connect_to_checker();
    word len = strnlen(name, LONGEST_NAME);
    word call[4 + ARGUMENTS + LONGEST_NAME / sizeof(word)] = {runtime, getpid(),
                                                              syscall(SYS_gettid), len};
    memcpy(call + 4, arguments, ARGUMENTS * sizeof(word));
    memcpy(call + 4 + ARGUMENTS, name, len);
    put(call, (4 + ARGUMENTS) * sizeof(word) + len);
    word result = serve();
    pthread_mutex_unlock(&turn);
    is_in_call = 0;
    errno = saved;
    return result;
}
