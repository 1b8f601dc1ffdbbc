#include "games/runner/course.h"

#include "games/run.h"
#include "umpire/base.h"

#include <sys/param.h>

enum {
    // A stage's rate, in thousandths of a point a second, is then what one tick adds.
    FRACTIONS_PER_POINT = 1000 * COURSE_TICKS_PER_SECOND,
    STRETCH_PIXELS_MIN = COURSE_VIEW_PIXELS / (COURSE_STRETCHES_LAID - 1),
};

static const char *const status_names[] = {"running", "crashed", "finished"};

// --- Laying the course

// MurmurHash3's finaliser. It needs only 32-bit arithmetic, which JavaScript has.
static uint32_t mix(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

static int32_t draw_below(uint32_t *random, int32_t bound) {
    *random += 0x9e3779b9U;
    return (int32_t)(mix(*random) % (uint32_t)bound);
}

static int32_t weight_at(const course_obstacle *obstacle, size_t stage) {
    return obstacle->from_stage <= stage ? obstacle->weight : 0;
}

static const course_obstacle *draw_obstacle(const course_rules *rules, size_t stage,
                                            uint32_t *random) {
    int32_t total = 0;
    for (size_t i = 0; i < rules->obstacle_count; i++)
        total += weight_at(&rules->obstacles[i], stage);
    int32_t left = draw_below(random, MAX(total, 1));
    size_t drawn = 0;
    for (; drawn + 1 < rules->obstacle_count; drawn++) {
        left -= weight_at(&rules->obstacles[drawn], stage);
        if (left < 0)
            break;
    }
    return &rules->obstacles[drawn];
}

static const runner_item *draw_item(const course_rules *rules, size_t stage, uint32_t *random) {
    const um_value *unlocked = rules->runner->stages[stage].items;
    if (draw_below(random, 100) >= rules->item_percent || um_count(unlocked) == 0)
        return NULL;
    size_t drawn = (size_t)draw_below(random, (int32_t)um_count(unlocked));
    return runner_rules_item(rules->runner, um_int(um_at(unlocked, drawn), 0));
}

// An item hangs where only the top of a jump reaches it.
static course_box item_box(const course_rules *rules) {
    int32_t peak = course_jump_height(rules, rules->jump_ticks / 2);
    return (course_box){COURSE_ITEM_PIXELS, COURSE_ITEM_PIXELS, peak + rules->runner_height / 2};
}

course_stretch course_stretch_ahead(const course *self, const course_rules *rules, size_t ahead) {
    size_t stage = self->laid[ahead];
    const course_pace *pace = course_pace_at(rules, stage);
    uint32_t number = (uint32_t)self->stretch + (uint32_t)ahead;
    uint32_t random = mix(mix(self->seed) + number) ^ self->seed;

    course_stretch made = {.speed = pace->speed, .item = draw_item(rules, stage, &random)};
    made.obstacle = made.item ? NULL : draw_obstacle(rules, stage, &random);
    made.box = made.item ? item_box(rules) : made.obstacle->box;

    int32_t passing = course_ticks_to_pass(rules, made.box.width, pace->speed);
    int32_t busy = MAX(rules->jump_ticks, passing);
    int32_t shortest =
        (STRETCH_PIXELS_MIN * COURSE_TICKS_PER_SECOND + pace->speed - 1) / pace->speed;
    int32_t gap = pace->gap_min + draw_below(&random, pace->gap_max - pace->gap_min + 1);
    made.takeoff = MAX(gap, shortest - busy) + (number == 0 ? COURSE_WARM_UP_TICKS : 0);
    made.meets = made.takeoff + (busy - passing + 1) / 2;
    made.parts = made.meets + passing;
    made.ticks = made.takeoff + busy;
    return made;
}

// --- Running it

course course_start(uint32_t seed) {
    return (course){.seed = seed};
}

static void enter_next_stretch(course *self) {
    for (size_t i = 1; i < COURSE_STRETCHES_LAID; i++)
        self->laid[i - 1] = self->laid[i];
    self->laid[COURSE_STRETCHES_LAID - 1] = self->stage;
    self->stretch++;
    self->stretch_tick = 0;
    self->has_item = false;
}

static void earn(course *self, const runner_rules *runner, int64_t points) {
    int64_t fractions = self->fraction + runner->stages[self->stage].rate;
    self->fraction = (int32_t)(fractions % FRACTIONS_PER_POINT);
    self->score += points + fractions / FRACTIONS_PER_POINT;
    self->score = MIN(self->score, RUNNER_POINTS_MAX);
    while (self->stage + 1 < runner->stage_count &&
           self->score >= runner->stages[self->stage + 1].threshold)
        self->stage++;
}

static void step(course *self, const course_rules *rules, course_stretch *here, bool jumps) {
    self->tick++;
    if ((self->air > 0 || jumps) && ++self->air == rules->jump_ticks)
        self->air = 0;
    if (++self->stretch_tick == here->ticks) {
        enter_next_stretch(self);
        *here = course_stretch_ahead(self, rules, 0);
    }
    bool touches = self->stretch_tick >= here->meets && self->stretch_tick < here->parts &&
                   course_touches(rules, course_jump_height(rules, self->air), &here->box);
    if (touches && !here->item) {
        self->status = COURSE_CRASHED;
        return;
    }
    bool picks_up = touches && !self->has_item;
    if (picks_up) {
        self->has_item = true;
        self->items++;
    }
    earn(self, rules->runner, picks_up ? here->item->points : 0);
    if (self->tick >= rules->last_tick)
        self->status = COURSE_FINISHED;
}

void course_advance(course *self, const course_rules *rules, const int32_t *jumps, size_t count,
                    int32_t until) {
    course_stretch here = course_stretch_ahead(self, rules, 0);
    size_t next = 0;
    while (self->status == COURSE_RUNNING && self->tick < until) {
        while (next < count && jumps[next] < self->tick)
            next++;
        step(self, rules, &here, next < count && jumps[next] == self->tick);
    }
}

bool course_check_jumps(const course *self, const course_rules *rules, const int32_t *jumps,
                        size_t count, int32_t until, um_problem *why) {
    int64_t lands = self->tick + (self->air > 0 ? rules->jump_ticks - self->air : 0);
    for (size_t i = 0; i < count; i++) {
        if (jumps[i] < self->tick || jumps[i] >= until)
            return um_problem_set(why, "The jump at tick %d is not from tick %d and before tick %d",
                                  jumps[i], self->tick, until);
        if (jumps[i] < lands)
            return um_problem_set(why, "The jump at tick %d comes before the landing from the last",
                                  jumps[i]);
        lands = (int64_t)jumps[i] + rules->jump_ticks;
    }
    return true;
}

// --- Storing it

const char *course_status_name(course_status status) {
    return status_names[status];
}

void course_put(const course *self, um_writer *out, const char *key) {
    um_open_map(out, key);
    um_put_int(out, "seed", self->seed);
    um_put_string(out, "status", course_status_name(self->status));
    um_put_int(out, "tick", self->tick);
    um_put_int(out, "stage", (int64_t)self->stage);
    um_put_int(out, "score", self->score);
    um_put_int(out, "fraction", self->fraction);
    um_put_int(out, "items", self->items);
    um_put_int(out, "air", self->air);
    um_put_int(out, "stretch", self->stretch);
    um_put_int(out, "stretchTick", self->stretch_tick);
    um_put_bool(out, "hasItem", self->has_item);
    um_open_array(out, "laid");
    for (size_t i = 0; i < COURSE_STRETCHES_LAID; i++)
        um_put_int(out, NULL, (int64_t)self->laid[i]);
    um_close(out);
    um_close(out);
}

static bool read_status(const um_value *value, course_status *out) {
    for (size_t i = 0; i < UM_COUNT_OF(status_names); i++) {
        if (um_is(value, status_names[i])) {
            *out = (course_status)i;
            return true;
        }
    }
    return false;
}

bool course_read(const um_value *value, const course_rules *rules, course *out) {
    course read = {.has_item = um_bool(um_get(value, "hasItem"), false)};
    bool sound = read_status(um_get(value, "status"), &read.status);
    int64_t last_stage = (int64_t)rules->runner->stage_count - 1;
    read.seed = (uint32_t)run_required_int(um_get(value, "seed"), 0, UINT32_MAX, &sound);
    read.tick = (int32_t)run_required_int(um_get(value, "tick"), 0, rules->last_tick, &sound);
    read.stage = (size_t)run_required_int(um_get(value, "stage"), 0, last_stage, &sound);
    read.score = run_required_int(um_get(value, "score"), 0, RUNNER_POINTS_MAX, &sound);
    read.fraction =
        (int32_t)run_required_int(um_get(value, "fraction"), 0, FRACTIONS_PER_POINT - 1, &sound);
    read.items = (int32_t)run_required_int(um_get(value, "items"), 0, read.tick, &sound);
    read.air = (int32_t)run_required_int(um_get(value, "air"), 0, rules->jump_ticks - 1, &sound);
    read.stretch = (int32_t)run_required_int(um_get(value, "stretch"), 0, read.tick, &sound);
    for (size_t i = 0; i < COURSE_STRETCHES_LAID; i++)
        read.laid[i] =
            (size_t)run_required_int(um_at(um_get(value, "laid"), i), 0, last_stage, &sound);
    int32_t ticks = course_stretch_ahead(&read, rules, 0).ticks;
    read.stretch_tick =
        (int32_t)run_required_int(um_get(value, "stretchTick"), 0, ticks - 1, &sound);
    if (sound)
        *out = read;
    return sound;
}
