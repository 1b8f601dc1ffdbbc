// Players that wait for a time, the soonest first: a binary heap.
#ifndef UMPIRE_LOAD_ALARMS_H
#define UMPIRE_LOAD_ALARMS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t due_us;
    size_t player;
} alarm_entry;

typedef struct {
    alarm_entry *entries;
    size_t count, capacity;
} alarms;

void alarms_init(alarms *self, size_t capacity);
void alarms_fini(alarms *self);
void alarms_add(alarms *self, int64_t due_us, size_t player);
// INT64_MAX when there is none.
int64_t alarms_soonest_us(const alarms *self);
// Removes the soonest, and returns its player.
size_t alarms_take(alarms *self);

#endif
