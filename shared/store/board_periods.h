// What a pack says of a leaderboard, and the days and weeks that follow from it. The pack carries
// its zones' offsets, so this reads no clock and no file, and every worker agrees on midnight.
#ifndef STORE_BOARD_PERIODS_H
#define STORE_BOARD_PERIODS_H

#include "umpire/umpire.h"

typedef enum { BOARD_ALL_TIME, BOARD_DAILY, BOARD_WEEKLY, BOARD_PERIOD_KINDS } board_period_kind;

// By kind, and then NULL.
extern const char *const board_period_names[BOARD_PERIOD_KINDS + 1];

// Days are counted from 1970-01-01 on the board's own calendar. This one is in the year 9999.
enum { BOARD_DAY_MAX = 2932896 };

// Zeroed, it is a board that no pack names. It points into the pack.
typedef struct {
    bool lowest_wins;
    struct {
        bool is_kept;
        int32_t past; // how many stay readable after their end
    } periods[BOARD_PERIOD_KINDS];
    int32_t week_start;   // 0 is Monday
    const um_value *zone; // [from, offset, from, offset, ...] in seconds, or NULL for UTC
} board_rules;

// `content` is a pack's, or NULL.
board_rules board_rules_of(const um_value *content, um_text board);

int32_t board_day_at(const board_rules *rules, int64_t time_ms);
// The day's first instant, which is not 00:00 where the clocks skip that.
int64_t board_day_start_ms(const board_rules *rules, int32_t day);

// Zeroed, it is all time.
typedef struct {
    board_period_kind kind;
    int32_t first_day;
    int64_t expires_ms; // when its rows are dropped
} board_period;

int32_t board_period_days(board_period_kind kind);
// The day or the week that holds this day.
board_period board_period_of(const board_rules *rules, board_period_kind kind, int32_t day);

// The periods beside all time in which a score counts.
typedef struct {
    board_period each[BOARD_PERIOD_KINDS - 1];
    size_t count;
} board_periods;

board_periods board_periods_at(const board_rules *rules, int64_t time_ms);

typedef struct {
    char string[sizeof "2026-12-25"];
} board_date;

board_date board_date_format(int32_t day);
bool board_date_parse(um_text date, int32_t *day) UM_MUST_USE;

#endif
