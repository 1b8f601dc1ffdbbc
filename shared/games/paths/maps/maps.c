#include "games/paths/maps/maps.h"

#include "games/paths/maps/files.h"
#include "umpire/pack.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

// --- A client's map. Its job has no path and no way to load a tileset, so it can name no file.

static bool is_json(um_text text) {
    size_t at = 0;
    while (at < text.size && isspace((unsigned char)text.data[at]))
        at++;
    return at < text.size && (text.data[at] == '{' || text.data[at] == '[');
}

static bool is_xml(um_text text) {
    return text.size >= 5 &&
           (memcmp(text.data, "<?xml", 5) == 0 || memcmp(text.data, "<map ", 5) == 0);
}

static bool is_ldtk(const um_value *value) {
    return !um_get(value, "layers") && (um_get(value, "levels") || um_get(value, "worlds"));
}

static bool read_any(const maps_job *job, const um_value *sent, grid *out, um_problem *why) {
    if (um_type_of(sent) == UM_STRING || um_type_of(sent) == UM_BYTES) {
        um_text text = um_string(sent);
        if (!maps_open_text(&text, why))
            return false;
        if (!is_json(text) && !is_xml(text))
            return maps_text_any(job, text, out, why);
        sent = (is_xml(text) ? maps_parse_xml : maps_parse_json)(job->memory, text, why);
        if (!sent)
            return false;
    }
    if (um_type_of(sent) == UM_ARRAY)
        return maps_rows_read(job, sent, out, why);
    if (is_ldtk(sent))
        return maps_ldtk_read(job, sent, NULL, out, why);
    if (um_type_of(sent) == UM_MAP)
        return maps_tiled_read(job, sent, out, why);
    return um_problem_set(why, "a map must be text, an array of rows, or a Tiled map");
}

bool maps_read_sent(um_arena *memory, const um_value *sent, const um_value *settings, grid *out,
                    um_problem *why) {
    const maps_job job = {.memory = memory,
                          .settings = settings,
                          .cells_max = MAPS_SENT_CELLS_MAX,
                          .tiles_max = MAPS_SENT_TILES_MAX,
                          .steps_max = MAPS_SENT_STEPS_MAX};
    return read_any(&job, sent, out, why) || maps_refuse(why);
}

// --- An operator's map on disk, with its settings and the tilesets, templates or levels that it
// names. No picture is opened.

#define SETTINGS_ENDING ".settings.json"

bool maps_file_is_map(maps_file_kind kind) {
    return kind != MAPS_FILE_OTHER && kind != MAPS_FILE_PART;
}

static bool ends_with(const char *path, const char *ending) {
    size_t size = strlen(path), ending_size = strlen(ending);
    return size >= ending_size && strcasecmp(path + size - ending_size, ending) == 0;
}

static bool ends_with_any(const char *path, const char *const *endings) {
    while (*endings && !ends_with(path, *endings))
        endings++;
    return *endings != NULL;
}

#define XML_ENDINGS ".tmx", ".tsx", ".tx", ".xml"
#define EDITORS_ENDINGS NAMES(".tmx", ".tmj", ".json", ".ldtk")

static maps_format *text_format_of(const char *path) {
    if (ends_with(path, ".map"))
        return maps_text_moving_ai;
    if (ends_with(path, ".txt"))
        return maps_text_plain;
    return ends_with(path, ".csv") ? maps_text_csv : NULL;
}

const um_value *maps_file_parse(um_arena *memory, const char *path, um_problem *why) {
    um_arena *scratch = um_arena_new();
    const um_value *value = NULL;
    um_text text;
    if (um_file_read(scratch, path, MAPS_FILE_BYTES_MAX, &text, why)) {
        bool is_in_xml = ends_with_any(path, NAMES(XML_ENDINGS));
        value = (is_in_xml ? maps_parse_xml : maps_parse_json)(memory, text, why);
        if (!value && !is_in_xml)
            um_json_explain(text, why);
    }
    um_arena_destroy(&scratch);
    return value;
}

// Leaves `out` NULL when there is no such file.
static bool parse_if_there(um_arena *memory, const char *path, const um_value **out,
                           um_problem *why) {
    struct stat status;
    *out = NULL;
    if (lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    *out = maps_file_parse(memory, path, why);
    return *out || um_problem_set(why, "%s: %s", path, why->text);
}

typedef struct loaded_file loaded_file;
struct loaded_file {
    const char *real_path;
    const um_value *value;
    const loaded_file *next;
};

typedef struct {
    maps_job job; // first, so that load_named can reach the rest
    const char *folder;
    // The folder above the map's, which no file that the map names may be outside. It is NULL for a
    // JSON map, which may name one anywhere.
    const char *pack_folder;
    const loaded_file **loaded;
} file_job;

// From a folder directly inside the pack.
static bool climbs_out(const char *source) {
    int depth = 1;
    for (const char *at = source; *at && depth >= 0;) {
        size_t size = strcspn(at, "/\\");
        if (size == 2 && strncmp(at, "..", 2) == 0)
            depth--;
        else if (size > 1 || (size == 1 && *at != '.'))
            depth++;
        at += size + (at[size] != '\0');
    }
    return depth < 0;
}

static bool is_inside(const char *path, const char *folder) {
    size_t size = strlen(folder);
    return size == 1 || (strncmp(path, folder, size) == 0 && path[size] == '/');
}

static bool load_named(const maps_job *job, um_text source, const um_value **out, um_problem *why) {
    const file_job *self = (const file_job *)job;
    um_path name, real;
    if (source.size == 0 || source.size >= sizeof name.text ||
        memchr(source.data, '\0', source.size))
        return true;
    snprintf(name.text, sizeof name.text, "%.*s", UM_PRINT(source));
    um_path path = um_path_join(self->folder, name.text);
    // An absolute path is one on the artist's machine.
    bool is_absolute =
        name.text[0] == '/' || (isalpha((unsigned char)name.text[0]) && name.text[1] == ':');
    bool is_there = !is_absolute && realpath(path.text, real.text);
    if (self->pack_folder && (is_absolute || climbs_out(name.text) ||
                              (is_there && !is_inside(real.text, self->pack_folder))))
        return um_problem_set(why, "\"%.200s\" is outside the pack: move it in, or embed it",
                              name.text);
    if (is_absolute ||
        !ends_with_any(path.text, NAMES(XML_ENDINGS, ".tsj", ".tj", ".json", ".ldtkl")))
        return true;
    for (const loaded_file *each = *self->loaded; is_there && each; each = each->next) {
        if (strcmp(each->real_path, real.text) == 0) {
            *out = each->value;
            return true;
        }
    }
    if (!parse_if_there(job->memory, path.text, out, why))
        return false;
    if (is_there) {
        loaded_file *added = um_arena_alloc(job->memory, 1, sizeof *added);
        *added = (loaded_file){um_arena_copy(job->memory, um_text_of(real.text)).data, *out,
                               *self->loaded};
        *self->loaded = added;
    }
    return true;
}

// Sets up the job, and reads the settings.
static bool open_job(file_job *self, um_arena *memory, const char *path, um_buffer *warnings,
                     um_problem *why) {
    const char *slash = strrchr(path, '/');
    *self = (file_job){
        .job = {.memory = memory,
                .cells_max = (int64_t)GRID_SIDE_MAX * GRID_SIDE_MAX,
                .tiles_max = MAPS_FILE_TILES_MAX,
                .steps_max = MAPS_FILE_STEPS_MAX,
                .load = load_named,
                .path = path,
                .warnings = warnings},
        .folder = slash ? um_arena_copy(memory, (um_text){path, (size_t)(slash - path)}).data : ".",
        .loaded = um_arena_alloc(memory, 1, sizeof(loaded_file *))};
    if (ends_with_any(path, NAMES(".tmx", ".ldtk"))) {
        um_path above;
        if (!realpath(um_path_join(self->folder, "..").text, above.text))
            return um_problem_set(why, "%s: %s", path, strerror(errno));
        self->pack_folder = um_arena_copy(memory, um_text_of(above.text)).data;
    }
    um_buffer settings_path = {0};
    um_buffer_printf(&settings_path, "%.*s" SETTINGS_ENDING, (int)(strrchr(path, '.') - path),
                     path);
    bool ok = parse_if_there(memory, um_buffer_string(&settings_path), &self->job.settings, why);
    um_buffer_fini(&settings_path);
    return ok;
}

static bool read_whole_file(const maps_job *job, const char *level, grid *out, um_problem *why) {
    maps_format *format = text_format_of(job->path);
    const um_value *value = format ? NULL : maps_file_parse(job->memory, job->path, why);
    if (!format && !value)
        return false;
    if (is_ldtk(value) || ends_with(job->path, ".ldtk"))
        return maps_ldtk_read(job, value, level, out, why);
    if (level)
        return um_problem_set(why, "only an LDtk project has levels");
    if (value)
        return maps_tiled_read(job, value, out, why);
    um_arena *scratch = um_arena_new();
    um_text text;
    bool ok = um_file_read(scratch, job->path, MAPS_FILE_BYTES_MAX, &text, why) &&
              format(job, text, out, why);
    um_arena_destroy(&scratch);
    return ok;
}

bool maps_read_file(um_arena *memory, const char *path, const char *level, grid *out,
                    um_buffer *warnings, um_problem *why) {
    if (!text_format_of(path) && !ends_with_any(path, EDITORS_ENDINGS))
        return um_problem_set(why, "%s: not a known map format: use " MAPS_FORMAT_NAMES, path);
    file_job file;
    bool ok = open_job(&file, memory, path, warnings, why) &&
              (read_whole_file(&file.job, level, out, why) ||
               um_problem_set(why, "%s: %s", path, why->text));
    return ok || maps_refuse(why);
}

bool maps_file_read_level(um_arena *memory, const char *path, const um_value *project,
                          const maps_level *level, grid *out, um_buffer *warnings,
                          um_problem *why) {
    file_job opened;
    return open_job(&opened, memory, path, warnings, why) &&
           (maps_ldtk_read_level(&opened.job, project, level, out, why) ||
            um_problem_set(why, "%s: %s", path, why->text));
}

static bool mentions(um_text text, const char *word) {
    return memmem(text.data, text.size, word, strlen(word)) != NULL;
}

// It is not parsed, so that a damaged map still counts as one and is refused for its own fault.
static maps_file_kind kind_of_json(const char *path) {
    um_arena *scratch = um_arena_new();
    um_text text;
    um_problem why;
    maps_file_kind kind = MAPS_FILE_OTHER;
    bool is_read = um_file_read(scratch, path, MAPS_FILE_BYTES_MAX, &text, &why);
    if (is_read && mentions(text, "\"layerInstances\"") && mentions(text, "\"levels\""))
        kind = MAPS_FILE_LDTK;
    else if (!is_read || mentions(text, "\"layers\""))
        kind = MAPS_FILE_TILED;
    else if (mentions(text, "\"tilecount\""))
        kind = MAPS_FILE_PART;
    um_arena_destroy(&scratch);
    return kind;
}

maps_file_kind maps_file_kind_of(const char *path) {
    if (ends_with_any(path, NAMES(".tsj", ".tsx", ".tj", ".tx", ".png", ".aseprite", ".world",
                                  ".tiled-project", ".tiled-session")))
        return MAPS_FILE_PART;
    if (text_format_of(path))
        return MAPS_FILE_TEXT;
    if (!ends_with_any(path, EDITORS_ENDINGS) || ends_with(path, SETTINGS_ENDING))
        return MAPS_FILE_OTHER;
    if (ends_with(path, ".json"))
        return kind_of_json(path);
    if (ends_with(path, ".tmj"))
        return MAPS_FILE_TILED;
    return ends_with(path, ".tmx") ? MAPS_FILE_TMX : MAPS_FILE_LDTK;
}
