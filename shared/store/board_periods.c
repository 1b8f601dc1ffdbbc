#include "store/board_periods.h"

#include <string.h>
#include <time.h>

enum { DAY_S = 86400, WEEK_DAYS = 7, WEEKDAY_OF_DAY_0 = 3 };

const char *const board_period_names[BOARD_PERIOD_KINDS + 1] = {"allTime", "daily", "weekly", NULL};

board_rules board_rules_of(const um_value *content, um_text board) {
    const um_value *entry = um_find(um_get(content, "boards"), board);
    board_rules rules = {
        .lowest_wins = um_is(um_get(entry, "order"), "lowest"),
        .periods[BOARD_ALL_TIME].is_kept = true,
        .week_start = (int32_t)(um_int(um_get(entry, "weekStart"), 0) % WEEK_DAYS),
        .zone = um_find(um_get(content, "zones"), um_string(um_get(entry, "timeZone"))),
    };
    for (board_period_kind kind = BOARD_DAILY; kind < BOARD_PERIOD_KINDS; kind++) {
        const um_value *past = um_get(entry, board_period_names[kind]);
        rules.periods[kind].is_kept = past != NULL;
        rules.periods[kind].past = (int16_t)um_int(past, 0);
    }
    return rules;
}

// The first offset also holds before its time, and the last for ever after.
static int64_t offset_at(const um_value *zone, int64_t time_s) {
    size_t low = 0, high = um_count(zone) / 2;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (um_int(um_at(zone, 2 * middle), 0) <= time_s)
            low = middle;
        else
            high = middle;
    }
    return um_int(um_at(zone, 2 * low + 1), 0) % DAY_S;
}

int32_t board_day_at(const board_rules *rules, int64_t time_ms) {
    int64_t time_s = time_ms / 1000;
    return (int32_t)((time_s + offset_at(rules->zone, time_s)) / DAY_S);
}

// A search, since which offset applies at midnight depends on when midnight is.
int64_t board_day_start_ms(const board_rules *rules, int32_t day) {
    int64_t before_s = ((int64_t)day - 1) * DAY_S, within_s = ((int64_t)day + 1) * DAY_S;
    while (within_s - before_s > 1) {
        int64_t middle_s = (before_s + within_s) / 2;
        if (board_day_at(rules, middle_s * 1000) < day)
            before_s = middle_s;
        else
            within_s = middle_s;
    }
    return within_s * 1000;
}

int32_t board_period_days(board_period_kind kind) {
    return kind == BOARD_WEEKLY ? WEEK_DAYS : 1;
}

board_period board_period_of(const board_rules *rules, board_period_kind kind, int32_t day) {
    if (kind == BOARD_WEEKLY)
        day -= (day + WEEKDAY_OF_DAY_0 + WEEK_DAYS - rules->week_start) % WEEK_DAYS;
    int32_t dropped_on = day + (rules->periods[kind].past + 1) * board_period_days(kind);
    return (board_period){kind, day, board_day_start_ms(rules, dropped_on)};
}

board_periods board_periods_at(const board_rules *rules, int64_t time_ms) {
    board_periods periods = {0};
    for (board_period_kind kind = BOARD_DAILY; kind < BOARD_PERIOD_KINDS; kind++) {
        if (rules->periods[kind].is_kept)
            periods.each[periods.count++] =
                board_period_of(rules, kind, board_day_at(rules, time_ms));
    }
    return periods;
}

board_date board_date_format(int32_t day) {
    time_t time_s = (time_t)day * DAY_S;
    struct tm parts;
    board_date date;
    if (!gmtime_r(&time_s, &parts) || !strftime(date.string, sizeof date.string, "%F", &parts))
        date.string[0] = '\0';
    return date;
}

bool board_date_parse(um_text date, int32_t *day) {
    board_date given = {""};
    struct tm parts = {0};
    if (date.size != sizeof given.string - 1)
        return false;
    memcpy(given.string, date.data, date.size);
    if (!strptime(given.string, "%F", &parts))
        return false;
    *day = (int32_t)(timegm(&parts) / DAY_S);
    // Writing it out again refuses February 30, which timegm would take for a day in March.
    return *day >= 0 && um_text_equal(date, um_text_of(board_date_format(*day).string));
}
