// The map formats: what each is given, and the cells that it fills in. No format opens a file.
#ifndef GAMES_PATHS_MAPS_FORMATS_H
#define GAMES_PATHS_MAPS_FORMATS_H

#include "games/paths/grid.h"
#include "umpire/base.h"

// While a map is read, each cell is a byte: this, or its cost.
enum { MAPS_WALL = 0 };

typedef struct maps_job maps_job;
struct maps_job {
    um_arena *memory;         // holds the grid
    const um_value *settings; // or NULL
    int64_t cells_max;
    int64_t tiles_max; // over all of a Tiled map's or a level's layers
    int64_t steps_max; // of drawing shapes
    // Sets `out` to the tileset, template or level that a map names, or to NULL if it is not to be
    // had. One file always gives one pointer. A client's map has no such function, and no path.
    bool (*load)(const maps_job *self, um_text source, const um_value **out, um_problem *why);
    const char *path;
    um_buffer *warnings; // or NULL
};

typedef bool maps_format(const maps_job *job, um_text file, grid *out, um_problem *why);

bool maps_job_check_size(const maps_job *self, int64_t width, int64_t height,
                         um_problem *why) UM_MUST_USE;
bool maps_job_load(const maps_job *self, um_text source, const um_value **out,
                   um_problem *why) UM_MUST_USE;
// Adds a line that starts with the path, unless an earlier level of the file has added the same.
void maps_job_warn(const maps_job *self, const char *format, ...) UM_PRINTF(2, 3);
// Packs a byte for each cell, in reading order, into a grid.
grid maps_job_finish(const maps_job *self, const uint8_t *cells, int32_t width, int32_t height);

// Drops a byte order mark, and refuses UTF-16.
bool maps_open_text(um_text *file, um_problem *why) UM_MUST_USE;
const um_value *maps_parse_json(um_arena *memory, um_text file, um_problem *why) UM_MUST_USE;

// A problem quotes the map, and goes to terminals and logs. This blanks out its control
// characters, and returns false.
bool maps_refuse(um_problem *why);

// For "%.*s": as much of a name as a message has room for.
#define MAPS_PRINT(text) (int)((text).size < 48 ? (text).size : 48), (text).data

// --- The names of layers, classes and properties

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

// In each of the settings that list names.
enum { MAPS_TILED_NAMES_MAX = 16 };

extern const char *const MAPS_USUAL_MARKS[], *const MAPS_WALL_WORDS[];

// In any case.
bool maps_name_is_among(um_text name, const char *const *words);
// It is in one of the two lists.
bool maps_name_means_wall(um_text name);
// It holds a word such as "wall", so a designer may have meant it as one.
bool maps_name_hints_at_walls(um_text name);
// Its place in a setting's list, or -1.
int maps_name_index(um_text name, const um_value *names);
// Leaves `out` NULL if there is no such setting.
bool maps_settings_names(const um_value *settings, const char *key, const um_value **out,
                         um_problem *why) UM_MUST_USE;

enum { MAPS_LISTED_MAX = 12 };

// Different names, for a message.
typedef struct {
    um_text names[MAPS_LISTED_MAX + 1];
    size_t count;
} maps_listing;

void maps_listing_add(maps_listing *self, um_text name);
void maps_listing_append(const maps_listing *self, const char *title, um_problem *why);

// --- What a map's characters, numbers or tiles stand for, by its settings and its format.

enum { MAPS_SETTING_ITEMS_MAX = 4096, MAPS_UNKNOWN = -1 };

// A number, or a character. A digit is the same symbol as its number.
typedef int64_t maps_symbol;

maps_symbol maps_symbol_of_character(char character);
// A whole number, which may be written 1.0, or a single character.
bool maps_symbol_parse(um_text text, maps_symbol *out) UM_MUST_USE;
bool maps_symbol_read(const um_value *value, maps_symbol *out) UM_MUST_USE;

// The characters of a format. In `costs`, each is a digit that stands for itself.
typedef struct {
    const char *open, *walls, *costs;
} maps_defaults;

// A zeroed legend is an empty one.
typedef struct {
    um_buffer entries;
    const maps_defaults *defaults; // or NULL
    enum { MAPS_OTHERS_USUAL, MAPS_OTHERS_OPEN, MAPS_OTHERS_WALL, MAPS_OTHERS_COST } others;
} maps_legend;

// Refuses settings that are not an object, or have a key outside `known`, which ends with NULL.
bool maps_settings_check(const um_value *settings, const char *const *known,
                         um_problem *why) UM_MUST_USE;
// Adds the settings `open`, `walls`, `costs` and `others`, and seals the legend.
bool maps_legend_read(maps_legend *self, const um_value *settings, um_problem *why) UM_MUST_USE;
void maps_legend_add(maps_legend *self, maps_symbol symbol, uint8_t cell);
// Call it between adding and finding. It fails if a symbol was given two meanings.
bool maps_legend_seal(maps_legend *self, um_problem *why) UM_MUST_USE;
void maps_legend_fini(maps_legend *self);

// MAPS_WALL, a cost, or MAPS_UNKNOWN.
int maps_legend_find(const maps_legend *self, maps_symbol symbol);
// Says that the symbol is unknown, and how to give it a meaning.
void maps_legend_explain(const maps_legend *self, maps_symbol symbol, size_t column,
                         um_problem *why);

// --- The map formats that have a line for each row. A fault in the file is described as
// "line N: reason". A byte order mark, CRLF, CR and blank lines at the end are accepted.

// A header of type, height and width, the line "map", and the rows.
maps_format maps_text_moving_ai;
// Rows alone, with a character for each cell.
maps_format maps_text_plain;
// Cells with commas, semicolons, tabs or spaces between them.
maps_format maps_text_csv;
// Whichever of those the first line suggests.
maps_format maps_text_any;
// An array of strings, read as plain text, or of arrays, read as CSV.
bool maps_rows_read(const maps_job *job, const um_value *rows, grid *out,
                    um_problem *why) UM_MUST_USE;

// --- Tiled's maps, finite or in chunks.

enum { MAPS_XML_DEPTH_MAX = 14 };

// A map, tileset or template in XML, as Tiled would have written it in JSON.
const um_value *maps_parse_xml(um_arena *memory, um_text file, um_problem *why) UM_MUST_USE;
bool maps_tiled_read(const maps_job *job, const um_value *map, grid *out,
                     um_problem *why) UM_MUST_USE;

// --- LDtk's projects

// IntGrid layers in a level, and values in each.
enum { MAPS_LDTK_LAYERS_MAX = 64, MAPS_LDTK_VALUES_MAX = 4096 };

typedef struct {
    const char *name; // WORLD.LEVEL in a project with several worlds
    const um_value *value;
} maps_level;

bool maps_ldtk_levels(um_arena *memory, const um_value *project, const maps_level **out,
                      size_t *count, um_problem *why) UM_MUST_USE;
bool maps_ldtk_read_level(const maps_job *job, const um_value *project, const maps_level *level,
                          grid *out, um_problem *why) UM_MUST_USE;
// The level with this name, or with NULL the only one.
bool maps_ldtk_read(const maps_job *job, const um_value *project, const char *name, grid *out,
                    um_problem *why) UM_MUST_USE;

#endif
