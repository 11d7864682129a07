/* The machine that the fake drivers describe, and the faults that they inject.
 *
 * FAKE_GPUS   "H200:90,A100:80:2" is two GPUs in PCI order; the second has two MIG instances.
 * FAKE_AMD    "MI300X:gfx942,W7900:gfx1100" is two GPUs, as HIP counts them.
 * FAKE_UNITS, FAKE_FREE_MIB, FAKE_USED_MIB  each GPU's SMs and memory.
 * FAKE_SLOW   the number of a card on which everything takes twice as long.
 * FAKE_FAULT  "cuInit=803 nvmlInit_v2=hang". An action is a result code, crash, abort, exit, hang,
 * print, or queue, which admits one process at a time. Every call also leaves its name in the file
 * FAKE_LOG, with its process id. */
#ifndef FAKE_H
#define FAKE_H

#include <stdbool.h>
#include <stddef.h>

enum { FAKE_LIMIT = 32 };

typedef struct {
    char name[64];
    int capability, instances;
    int card, instance; /* instance counts from 1, and is 0 for a whole card */
} fake_gpu;

int fake_cards(fake_gpu cards[FAKE_LIMIT]);
void fake_uuid(const fake_gpu *gpu, unsigned char bytes[16]);
void fake_uuid_text(const fake_gpu *gpu, char text[48]);
unsigned long long fake_memory(const fake_gpu *gpu);
int fake_setting(const char *variable, int fallback);
/* FAKE_NAME_2 for the third card, and else FAKE_NAME. */
int fake_setting_of(const fake_gpu *gpu, const char *name, int fallback);

/* Carries out the call's fault. Returns the code that the call must fail with, or 0. */
int fake_fault(const char *call);
/* Whether FAKE_FAULT holds this very entry. */
bool fake_asked(const char *entry);

#define FAKE_ENTER()                                                                               \
    do {                                                                                           \
        int injected = fake_fault(__func__);                                                       \
        if (injected)                                                                              \
            return injected;                                                                       \
    } while (0)

int fake_memory_left(size_t *free_bytes, size_t *total);
float fake_milliseconds(int card);
/* Memory that knows its card, and a copy that the card makes. FAKE_SLOW_LINK and FAKE_BAD_LINK name
 * a direction, as 12 does that from the second card to the third. */
void *fake_allocate(int card, size_t size);
void fake_copy(int card, void *to, const void *from, size_t size);

/* Runs a kernel's real source on the CPU, with the faults that "kernel=" asks for. */
int fake_launch(const char *target, const char *symbol, unsigned blocks, void **arguments);

#endif
