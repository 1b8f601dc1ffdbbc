// `umpire content check`. It describes the compiled pack, which is what the workers would read.
#include "base/memory.h"
#include "base/options.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "commands.h"
#include "content/boards.h"
#include "content/compile.h"
#include "game/grid.h"
#include "seeding.h"
#include "store/packs.h"

#include <inttypes.h>
#include <stdio.h>

static int64_t int_at(const um_value *map, const char *key) {
    return um_int(um_get(map, key), 0);
}

static double thousandths_at(const um_value *map, const char *key) {
    return (double)int_at(map, key) / 1000;
}

// Text from the pack is printed as JSON throughout, so that it cannot steer the terminal.
static void describe_setting(buffer *out, const char *label, const um_value *value) {
    if (um_count(value) == 0 && um_type_of(value) != UM_STRING)
        return;
    buffer_printf(out, "  %-16s ", label);
    json_print(out, value);
    buffer_append_byte(out, '\n');
}

static void describe_settings(buffer *out, const um_value *settings) {
    describe_setting(out, "default game", um_get(settings, "defaultGame"));
    describe_setting(out, "client versions", um_get(settings, "clientVersions"));
    describe_setting(out, "handlers", um_get(settings, "aliases"));
    describe_setting(out, "notices", um_get(settings, "notices"));
    describe_setting(out, "connection", um_get(settings, "connection"));
    describe_setting(out, "messages", um_get(settings, "messages"));
}

static void describe_tolerances(buffer *out, const um_value *runner) {
    buffer_printf(out, "  A move may be %.15g s early, and ",
                  thousandths_at(runner, "earlyMoveMs"));
    if (int_at(runner, "maxLateMs") < 0)
        buffer_append_string(out, "is never too late.\n");
    else
        buffer_printf(out, "%.15g s late.\n", thousandths_at(runner, "maxLateMs"));
    buffer_printf(out, "  A final score may be over by %" PRId64 " points or %.15g s of play.\n",
                  int_at(runner, "scoreTolerancePoints"),
                  thousandths_at(runner, "scoreToleranceMs"));
    buffer_printf(out, "  Pickups: %.15g a second, %" PRId64 " at once, up to %.15g s late.\n",
                  thousandths_at(runner, "itemRate"), int_at(runner, "itemBurst"),
                  thousandths_at(runner, "itemGraceMs"));
    buffer_printf(out, "  The score stops after %.15g s.\n",
                  thousandths_at(runner, "longestRunMs"));
}

static void describe_runner(buffer *out, const um_value *runner) {
    const um_value *stages = um_get(runner, "stages");
    buffer_printf(out, "\nrunner\n  %-8s %-10s %-11s %s\n", "STAGE", "ENTER AT", "PER SECOND",
                  "ITEMS");
    for (size_t i = 0; i < um_count(stages); i++) {
        const um_value *stage = um_at(stages, i);
        const um_value *ids = um_get(stage, "items");
        buffer_printf(out, "  %-8" PRId64 " %-10" PRId64 " %-11.15g", int_at(stage, "id"),
                      int_at(stage, "threshold"), thousandths_at(stage, "rate"));
        for (size_t j = 0; j < um_count(ids); j++)
            buffer_printf(out, " %" PRId64, um_int(um_at(ids, j), 0));
        buffer_append_string(out, um_count(ids) ? "\n" : " none\n");
    }
    const um_value *items = um_get(runner, "items");
    if (um_count(items))
        buffer_printf(out, "\n  %-8s %s\n", "ITEM", "POINTS");
    for (size_t i = 0; i < um_count(items); i++)
        buffer_printf(out, "  %-8" PRId64 " %" PRId64 "\n", int_at(um_at(items, i), "id"),
                      int_at(um_at(items, i), "points"));
    buffer_append_byte(out, '\n');
    describe_tolerances(out, runner);
}

static void describe_fields(buffer *out, const um_value *row) {
    for (size_t i = 0; i < um_count(row); i++) {
        buffer_printf(out, "%s%.*s ", i ? ", " : "", UM_PRINT(um_key_at(row, i)));
        json_print(out, um_at(row, i));
    }
}

// A line for each setting, and for each row of each table.
static void describe_section(buffer *out, um_text name, const um_value *section) {
    buffer_printf(out, "\n%.*s\n", UM_PRINT(name));
    for (size_t i = 0; i < um_count(section); i++) {
        const um_value *value = um_at(section, i);
        bool is_table = um_type_of(value) == UM_ARRAY && um_type_of(um_at(value, 0)) == UM_MAP;
        buffer_printf(out, "  %.*s%s", UM_PRINT(um_key_at(section, i)), is_table ? "" : " ");
        for (size_t row = 0; is_table && row < um_count(value); row++) {
            buffer_append_string(out, "\n    ");
            describe_fields(out, um_at(value, row));
        }
        if (!is_table)
            json_print(out, value);
        buffer_append_byte(out, '\n');
    }
}

static void describe_maps(buffer *out, const um_value *maps) {
    buffer_append_string(out, "\nmaps, with the default pack's\n");
    for (size_t i = 0; i < um_count(maps); i++) {
        grid map;
        ENSURE(grid_read(um_at(maps, i), &map));
        int64_t open = 0;
        for (int32_t y = 0; y < map.height; y++) {
            for (int32_t x = 0; x < map.width; x++)
                open += grid_is_open(&map, x, y);
        }
        buffer_append_string(out, "  ");
        json_print_string(out, um_key_at(maps, i));
        buffer_printf(out, ": %d by %d, %" PRId64 " open cells\n", map.width, map.height, open);
    }
}

static void describe(um_text bytes, pack_games own) {
    arena *memory = arena_new();
    const um_value *pack = decode_own(memory, bytes);
    pack_id id = pack_id_of(bytes);
    buffer out = {0};
    buffer_printf(&out, "pack %s\n", id.string);
    describe_settings(&out, um_get(pack, "settings"));
    if (own.has_runner)
        describe_runner(&out, um_get(pack, "runner"));
    else
        buffer_append_string(&out, "\nrunner: the default pack's\n");
    if (own.has_defense)
        describe_section(&out, um_text_of("defense"), um_get(pack, "defense"));
    else
        buffer_append_string(&out, "\ndefense: the default pack's\n");
    if (own.has_wallet)
        describe_section(&out, um_text_of("wallet"), um_get(pack, "wallet"));
    else
        buffer_append_string(&out, "\nwallet: the default pack's\n");
    boards_describe(&out, pack);
    describe_maps(&out, um_get(pack, "maps"));
    (void)fputs(buffer_string(&out), stdout);
    buffer_fini(&out);
    arena_destroy(&memory);
}

int command_content_check(int argc, char **argv) {
    static const char usage[] = "umpire content check DIR";
    option_list operands = {0};
    const option options[] = {{0}};
    options_parse_or_exit(&(command_line){usage,
                                          "Prints what a pack means, or why it cannot be used.",
                                          options, &operands},
                          argc, argv);
    if (operands.count != 1) {
        command_say("name one pack's folder: %s", usage);
        return COMMAND_MISUSED;
    }
    const char *folder = operands.values[0].data;
    problem why;
    buffer pack = {0};
    pack_games own;
    bool is_usable = seeding_compile(folder, &pack, &why) && pack_find_games(folder, &own, &why);
    if (is_usable)
        describe(buffer_text(&pack), own);
    buffer_fini(&pack);
    return is_usable ? COMMAND_SUCCEEDED : command_end(COMMAND_FAILED, &why);
}
