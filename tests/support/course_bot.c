#include "support/course_bot.h"

size_t course_bot_play(course *run, const course_rules *rules, bool takes_items, int32_t until,
                       int32_t *jumps, size_t jumps_max) {
    size_t count = 0;
    while (run->status == COURSE_RUNNING && run->tick < until) {
        course_stretch here = course_stretch_ahead(run, rules, 0);
        int32_t start = run->tick - run->stretch_tick;
        int32_t takeoff = start + here.takeoff;
        int32_t stop = start + here.ticks < until ? start + here.ticks : until;
        bool is_wanted = here.item ? takes_items : course_touches(rules, 0, &here.box);
        size_t made = is_wanted && takeoff >= run->tick && takeoff < stop;
        if (count + made > jumps_max)
            break;
        if (made)
            jumps[count++] = takeoff;
        course_advance(run, rules, &takeoff, made, stop);
    }
    return count;
}
