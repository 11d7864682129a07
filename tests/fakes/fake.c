#include "fake.h"

#include "host_model.h"
#include "log.h"
#include "shape.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/file.h>
#endif

int fake_cards(fake_gpu cards[FAKE_LIMIT]) {
    int count = 0;
    const char *list = getenv("FAKE_GPUS");
    for (; list && *list && count < FAKE_LIMIT; count++) {
        size_t size = strcspn(list, ":");
        char *rest = NULL;
        fake_gpu *card = &cards[count];
        *card = (fake_gpu){.card = count, .capability = (int)strtol(list + size + 1, &rest, 10)};
        (void)snprintf(card->name, sizeof card->name, "%.*s", (int)size, list);
        if (*rest == ':')
            card->instances = (int)strtol(rest + 1, &rest, 10);
        list = rest + (*rest == ',');
    }
    return count;
}

void fake_uuid(const fake_gpu *gpu, unsigned char bytes[16]) {
    memset(bytes, 0xab, 16);
    bytes[0] = (unsigned char)gpu->card;
    bytes[1] = (unsigned char)gpu->instance;
}

void fake_uuid_text(const fake_gpu *gpu, char text[48]) {
    (void)snprintf(text, 48, "%s-%02x%02xabab-abab-abab-abab-abababababab",
                   gpu->instance ? "MIG" : "GPU", gpu->card, gpu->instance);
}

unsigned long long fake_memory(const fake_gpu *gpu) {
    return (gpu->instance ? 10ULL : 80ULL) << 30;
}

int fake_setting(const char *variable, int fallback) {
    const char *value = getenv(variable);
    return value ? (int)strtol(value, NULL, 10) : fallback;
}

int fake_setting_of(const fake_gpu *gpu, const char *name, int fallback) {
    char variable[64];
    (void)snprintf(variable, sizeof variable, "FAKE_%s", name);
    fallback = fake_setting(variable, fallback);
    (void)snprintf(variable, sizeof variable, "FAKE_%s_%d", name, gpu->card);
    return fake_setting(variable, fallback);
}

bool fake_asked(const char *entry) {
    const char *faults = getenv("FAKE_FAULT");
    return faults && strstr(faults, entry);
}

static void note(const char *call) {
    FILE *log = OPEN_LOG("FAKE_LOG");
    if (log) {
        (void)fprintf(log, "%s %d\n", call, (int)getpid());
        (void)fclose(log);
    }
}

/* The turn takes a second to start, and lasts until the process ends. */
static void await_turn(void) {
#ifndef _WIN32
    const char *path = getenv("FAKE_LOG");
    if (!path || flock(open(path, O_RDONLY), LOCK_EX) != 0)
        abort();
    sleep(1);
#endif
}

int fake_fault(const char *call) {
    note(call);
    char key[96];
    (void)snprintf(key, sizeof key, "%s=", call);
    const char *faults = getenv("FAKE_FAULT");
    const char *action = faults ? strstr(faults, key) : NULL;
    if (!action)
        return 0;
    action += strlen(key);
    if (strncmp(action, "crash", 5) == 0) {
        (void)signal(SIGSEGV, SIG_DFL);
        *(volatile int *)NULL = 0; // NOLINT(clang-analyzer-core.NullDereference)
    } else if (strncmp(action, "abort", 5) == 0) {
        (void)fputs("driver: assertion failed\n", stderr);
        abort();
    } else if (strncmp(action, "exit", 4) == 0) {
        _exit(0);
    } else if (strncmp(action, "hang", 4) == 0) {
        (void)signal(SIGTERM, SIG_IGN);
        sleep(300);
    } else if (strncmp(action, "print", 5) == 0) {
        for (int i = 0; i < 20000; i++)
            (void)fputs("{\"done\": true} driver chatter\n", stdout);
        (void)fflush(stdout);
    } else if (strncmp(action, "queue", 5) == 0) {
        await_turn();
    }
    return (int)strtol(action, NULL, 10);
}

int fake_memory_left(size_t *free_bytes, size_t *total) {
    *free_bytes = (size_t)fake_setting("FAKE_FREE_MIB", 40) << 20;
    *total = *free_bytes + ((size_t)fake_setting("FAKE_USED_MIB", 0) << 20);
    static size_t readings; /* another process takes FAKE_NEWCOMER_MIB between any two */
    *free_bytes -= readings++ * fake_setting("FAKE_NEWCOMER_MIB", 0) << 20;
    return 0;
}

static void *latest[FAKE_LIMIT];
static int last_link = -2;

void *fake_allocate(int card, size_t size) {
    return latest[card] = malloc(size);
}

void fake_copy(int card, void *to, const void *from, size_t size) {
    memcpy(to, from, size);
    for (int owner = 0; owner < FAKE_LIMIT; owner++)
        if (latest[owner] == to && owner != card)
            last_link = (card * 10) + owner;
    if (last_link == fake_setting("FAKE_BAD_LINK", -1) ||
        last_link % 10 == fake_setting("FAKE_BAD_RECEIVER", -1))
        *(char *)to ^= 4;
}

float fake_milliseconds(int card) {
    if (last_link == fake_setting("FAKE_SLOW_LINK", -1))
        return 400;
    return card == fake_setting("FAKE_SLOW", -1) ? 200 : 100;
}

int fake_launch(const char *target, const char *symbol, unsigned blocks, void **arguments) {
    float *out = *(float **)arguments[3];
    static int runs;
    const struct gr_problem *problem = arguments[4];
    /* A large buffer is left untouched, and so takes neither time nor memory. */
    if (problem->sweep.words >= 4 << 20 ||
        (problem->sweep.expect.source && fake_asked("kernel=blind")))
        return 0;
    if (fake_asked("kernel=layout") && !problem->sweep.words)
        target = strcmp(target, "gfx1100") == 0   ? "crossed-rdna3"
                 : strcmp(target, "gfx1201") == 0 ? "crossed-rdna4"
                                                  : "crossed-mfma";
    if (!host_model_run(target, symbol, blocks - fake_asked("kernel=lazy"), arguments))
        return 1;
    if (fake_asked("kernel=wrong") && strstr(symbol, "gemm_bf16"))
        out[75] += 1;
    if (fake_asked("kernel=flaky") && strstr(symbol, "gemm_bf16"))
        out[75] += (float)++runs;
    for (int i = 0; problem->owners && fake_asked("kernel=askew") && i < 1 << 15; i++)
        out[i] = 1000;
    if (fake_asked("kernel=overrun"))
        out[-1] = 0;
    return 0;
}
