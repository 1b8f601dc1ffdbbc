#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

// Since 1970. It can jump, so it stamps requests and never measures a wait.
int64_t clock_wall_ms(void);
// Since an arbitrary moment, and never backwards.
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
// The next steady time that is a multiple of the period. Chores that keep to these wake the machine
// together, in every process, which costs far less than each waking it alone.
int64_t clock_next_beat_ms(int64_t period_ms);
void clock_sleep_ms(int64_t ms);
struct timespec clock_timespec(int64_t ms);

#endif
