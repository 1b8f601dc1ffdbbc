// A pack's maps: which files of its folder they are, and compiling them.
#include "games/packs.h"
#include "games/paths/maps/files.h"
#include "games/paths/maps/maps.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct {
    const char *name;
    const char *path; // a spare's is its name
    const char *rows; // of a spare
    um_text stem;     // the file's name without its ending
    maps_file_kind kind;
    const um_value *project; // with `level`, for LDtk
    const maps_level *level;
} map_file;

typedef struct {
    um_arena *memory; // holds the names, paths and projects
    um_buffer *warnings;
    map_file files[MAPS_COUNT_MAX];
    size_t count;
} catalogue;

static const map_file *find_map(const catalogue *self, const char *name) {
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->files[i].name, name) == 0)
            return &self->files[i];
    }
    return NULL;
}

static bool add_map(catalogue *self, map_file file, um_problem *why) {
    if (self->count == MAPS_COUNT_MAX)
        return um_problem_set(why, "a pack holds at most %d maps", MAPS_COUNT_MAX);
    self->files[self->count++] = file;
    return true;
}

static bool add_named(catalogue *self, map_file file, um_problem *why) {
    um_buffer name = {0};
    um_buffer_printf(&name, "%.*s%s%s", UM_PRINT(file.stem), file.level ? "." : "",
                     file.level ? file.level->name : "");
    um_text copy = um_arena_copy(self->memory, um_buffer_text(&name));
    um_buffer_fini(&name);
    file.name = copy.data;
    if (copy.size > MAPS_NAME_BYTES_MAX || !um_utf8_is_valid(copy))
        return um_problem_set(why, "a map's name must be UTF-8 of at most %d bytes%s",
                              MAPS_NAME_BYTES_MAX, file.level ? ", with its level's" : "");
    const map_file *rival = find_map(self, file.name);
    return rival ? um_problem_set(why, "%s is also the map \"%s\"", rival->path, file.name)
                 : add_map(self, file, why);
}

static bool add_file(catalogue *self, const char *path, const char *file_name, maps_file_kind kind,
                     um_problem *why) {
    map_file file = {.path = um_arena_copy(self->memory, um_text_of(path)).data,
                     .stem = um_arena_copy(
                         self->memory, (um_text){file_name, strrchr(file_name, '.') - file_name}),
                     .kind = kind};
    size_t count = 1;
    if (kind == MAPS_FILE_LDTK) {
        file.project = maps_file_parse(self->memory, path, why);
        if (!file.project ||
            !maps_ldtk_levels(self->memory, file.project, &file.level, &count, why))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            file.level++;
        if (!add_named(self, file, why))
            return false;
    }
    return true;
}

static bool is_named_after(const char *file_name, const map_file *map) {
    return strncmp(file_name, map->stem.data, map->stem.size) == 0 &&
           file_name[map->stem.size] == '.';
}

static bool is_source(maps_file_kind kind) {
    return kind == MAPS_FILE_TMX || kind == MAPS_FILE_LDTK;
}

// An editor's own file gives way to what was exported from it.
static bool add_source(catalogue *self, const char *path, const char *file_name,
                       maps_file_kind kind, um_problem *why) {
    for (const map_file *each = self->files; each < self->files + self->count; each++) {
        if (!is_source(each->kind) && is_named_after(file_name, each)) {
            maps_job_warn(&(maps_job){.path = path, .warnings = self->warnings},
                          "is ignored, since the map is read from %s",
                          strrchr(each->path, '/') + 1);
            return true;
        }
    }
    return add_file(self, path, file_name, kind, why);
}

// arena.map.scen may lie beside arena.map, and tilesets beside an editor's map. Any other file was
// meant as a map, and must not be passed over in silence.
static bool check_companion(const catalogue *self, const char *file_name, maps_file_kind kind,
                            um_problem *why) {
    for (const map_file *each = self->files; each < self->files + self->count; each++) {
        if (is_named_after(file_name, each) ||
            (kind == MAPS_FILE_PART && each->kind != MAPS_FILE_TEXT))
            return true;
    }
    return um_problem_set(why,
                          "not a known map format, nor named after a map: use " MAPS_FORMAT_NAMES);
}

// Each pass takes the files that may be companions of those before.
typedef enum { PASS_MAPS, PASS_SOURCES, PASS_COMPANIONS, PASS_COUNT } folder_pass;

static bool add_entry(catalogue *self, const char *folder, const char *file_name, folder_pass pass,
                      um_problem *why) {
    um_path joined = um_path_join(folder, file_name);
    const char *path = joined.text;
    struct stat status;
    bool ok = true;
    if (stat(path, &status) != 0) {
        ok = um_problem_set(why, "%s", strerror(errno));
    } else if (S_ISREG(status.st_mode)) {
        maps_file_kind kind = maps_file_kind_of(path);
        if (pass == PASS_MAPS && maps_file_is_map(kind) && !is_source(kind))
            ok = add_file(self, path, file_name, kind, why);
        else if (pass == PASS_SOURCES && is_source(kind))
            ok = add_source(self, path, file_name, kind, why);
        else if (pass == PASS_COMPANIONS && !maps_file_is_map(kind))
            ok = check_companion(self, file_name, kind, why);
    } else if (!S_ISDIR(status.st_mode)) {
        ok = um_problem_set(why, "not a regular file");
    }
    return ok || um_problem_set(why, "%s: %s", path, why->text);
}

// File managers leave files of their own in a folder.
static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcasecmp(entry->d_name, "Thumbs.db") != 0 &&
           strcasecmp(entry->d_name, "desktop.ini") != 0;
}

static bool add_folder(catalogue *self, const char *pack_folder, um_problem *why) {
    um_path joined = um_path_join(pack_folder, "maps");
    const char *folder = joined.text;
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort);
    bool ok = count >= 0 || um_problem_set(why, "%s: %s", folder, strerror(errno));
    for (folder_pass pass = PASS_MAPS; pass < PASS_COUNT; pass++) {
        for (int i = 0; ok && i < count; i++)
            ok = add_entry(self, folder, entries[i]->d_name, pass, why);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    return ok;
}

static bool read_listed(um_arena *memory, const map_file *file, grid *out, um_buffer *warnings,
                        um_problem *why) {
    if (file->rows)
        return maps_text_plain(&(maps_job){.memory = memory, .cells_max = MAPS_SENT_CELLS_MAX},
                               um_text_of(file->rows), out, why);
    if (!file->level)
        return maps_read_file(memory, file->path, NULL, out, warnings, why);
    return maps_file_read_level(memory, file->path, file->project, file->level, out, warnings, why);
}

static bool compile_file(const map_file *file, um_writer *out, um_buffer *warnings,
                         um_problem *why) {
    um_arena *memory = um_arena_new();
    grid map;
    bool ok = read_listed(memory, file, &map, warnings, why);
    if (ok)
        grid_put(out, file->name, &map);
    um_arena_destroy(&memory);
    return ok;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const map_file *)a)->name, ((const map_file *)b)->name);
}

static bool compile_catalogue(catalogue *self, um_writer *out, um_problem *why) {
    qsort(self->files, self->count, sizeof self->files[0], compare_names);
    um_open_map(out, "maps");
    size_t size_before = um_writer_size(out);
    for (size_t i = 0; i < self->count; i++) {
        if (!compile_file(&self->files[i], out, self->warnings, why))
            return false;
        if (um_writer_size(out) - size_before > MAPS_COMPILED_BYTES_MAX)
            return um_problem_set(why, "%s: the pack's maps compile to over the limit of %d bytes",
                                  self->files[i].path, MAPS_COMPILED_BYTES_MAX);
    }
    um_close(out);
    return true;
}

// Among a page's assets, the maps folder may hold only pictures.
static bool has_maps(const char *folder) {
    if (!pack_is_flat(folder))
        return um_file_exists(folder, "maps");
    um_path path = um_path_join(folder, "maps");
    DIR *entries = opendir(path.text);
    // A folder that cannot be read counts, so that compiling it reports why.
    if (!entries)
        return errno != ENOENT && errno != ENOTDIR;
    bool has_map = false;
    for (const struct dirent *entry; !has_map && (entry = readdir(entries));)
        has_map = is_visible(entry) &&
                  maps_file_is_map(maps_file_kind_of(um_path_join(path.text, entry->d_name).text));
    closedir(entries);
    return has_map;
}

bool maps_compile(const char *folder, const maps_spare *spares, um_writer *out, um_buffer *warnings,
                  um_problem *why) {
    catalogue found = {.memory = um_arena_new(), .warnings = warnings};
    bool ok = !has_maps(folder) || add_folder(&found, folder, why);
    for (; ok && spares && spares->name; spares++)
        ok = find_map(&found, spares->name) ||
             add_map(&found, (map_file){spares->name, spares->name, .rows = spares->rows}, why);
    ok = ok && compile_catalogue(&found, out, why);
    um_arena_destroy(&found.memory);
    return ok || maps_refuse(why);
}

static bool find(const um_pack_source *source, bool *is_there) {
    *is_there = has_maps(source->folder);
    if (!*is_there && um_file_exists(source->folder, "maps"))
        um_buffer_append_string(source->warnings,
                                "maps: holds no file in a map format, and is ignored\n");
    return true;
}

// A game that is played on maps has compiled them already, along with its own.
static bool compile(const um_pack_source *source) {
    return um_get(source->compiled, "maps") ||
           maps_compile(source->folder, NULL, source->out, source->warnings, source->why);
}

static void describe(const um_value *content, um_buffer *out) {
    const um_value *maps = um_get(content, "maps");
    um_buffer_append_string(out, "\nmaps\n");
    for (size_t i = 0; i < um_count(maps); i++) {
        grid map;
        UM_ENSURE(grid_read(um_at(maps, i), &map));
        um_buffer_append_string(out, "  ");
        um_json_print_string(out, um_key_at(maps, i));
        um_buffer_printf(out, ": %d by %d, %u open cells\n", map.width, map.height,
                         grid_count_open(&map));
    }
}

const struct um_game_pack paths_pack = {
    .handlers = "findPath|findPaths|getDangers|getPathHistory|getDistanceField|getMap|listMaps",
    .find = find,
    .compile = compile,
    .describe = describe,
};
