#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

// Since 1970. It can jump, so it stamps requests and never measures a wait.
int64_t clock_wall_ms(void);
// Since an arbitrary moment, and never backwards.
int64_t clock_steady_ms(void);
int64_t clock_steady_us(void);
void clock_sleep_ms(int64_t ms);

#endif
