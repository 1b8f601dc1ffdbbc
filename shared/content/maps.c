#include "content/maps.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "content/maps_text.h"
#include "content/table.h"
#include "game/grid.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

// The largest map as text, with room to spare for line ends and a header.
enum { FILE_BYTES_MAX = (GRID_SIDE_MAX + 16) * (GRID_SIDE_MAX + 16), READ_BYTES = 64 * 1024 };

typedef struct {
    const char *ending;
    bool (*read)(um_text file, um_writer *out, problem *why);
} map_format;

static const map_format FORMATS[] = {
    {".map", maps_read_moving_ai},
    {".txt", maps_read_plain},
};
#define FORMAT_NAMES ".map (Moving AI) or .txt"

typedef struct {
    char name[MAPS_NAME_BYTES_MAX + 1];
    char *path;
    const map_format *format;
} map_file;

typedef struct {
    map_file files[MAPS_COUNT_MAX];
    size_t count;
} catalogue;

static const map_format *format_of(const char *file_name) {
    const char *ending = strrchr(file_name, '.');
    for (size_t i = 0; ending && i < COUNT_OF(FORMATS); i++) {
        if (strcasecmp(ending, FORMATS[i].ending) == 0)
            return &FORMATS[i];
    }
    return NULL;
}

// `first` is where this folder's files begin in the catalogue. An earlier folder's map stands.
static bool add_map(catalogue *self, size_t first, const char *path, const char *file_name,
                    problem *why) {
    map_file file = {.format = format_of(file_name)};
    ENSURE(file.format != NULL);
    um_text name = {file_name, strlen(file_name) - strlen(file.format->ending)};
    if (name.size > MAPS_NAME_BYTES_MAX || !utf8_is_valid(name))
        return problem_set(why, "a map's name must be UTF-8 of at most %d bytes",
                           MAPS_NAME_BYTES_MAX);
    memcpy(file.name, name.data, name.size);
    for (size_t i = 0; i < self->count; i++) {
        if (strcmp(self->files[i].name, file.name) == 0)
            return i < first ||
                   problem_set(why, "%s is also the map \"%s\"", self->files[i].path, file.name);
    }
    if (self->count == MAPS_COUNT_MAX)
        return problem_set(why, "a pack holds at most %d maps", MAPS_COUNT_MAX);
    file.path = memory_copy(path, strlen(path));
    self->files[self->count++] = file;
    return true;
}

// arena.map.scen and arena.png may lie beside arena.map. Any other file was meant as a map, and
// passing over it could serve the default pack's map in its place.
static bool check_companion(const catalogue *self, size_t first, const char *file_name,
                            problem *why) {
    for (size_t i = first; i < self->count; i++) {
        size_t size = strlen(self->files[i].name);
        if (strncmp(file_name, self->files[i].name, size) == 0 && file_name[size] == '.')
            return true;
    }
    return problem_set(why, "not a known map format: use " FORMAT_NAMES);
}

static bool add_entry(catalogue *self, size_t first, const char *folder, const char *file_name,
                      problem *why) {
    buffer joined = {0};
    buffer_printf(&joined, "%s/%s", folder, file_name);
    const char *path = buffer_string(&joined);
    struct stat status;
    bool ok = true;
    if (stat(path, &status) != 0)
        ok = problem_set(why, "%s", strerror(errno));
    else if (S_ISREG(status.st_mode) && format_of(file_name))
        ok = add_map(self, first, path, file_name, why);
    else if (S_ISREG(status.st_mode))
        ok = check_companion(self, first, file_name, why);
    else if (!S_ISDIR(status.st_mode))
        ok = problem_set(why, "not a regular file");
    if (!ok)
        problem_describe(why, "%s: %s", path, why->text);
    buffer_fini(&joined);
    return ok;
}

// File managers leave files of their own in a folder.
static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcasecmp(entry->d_name, "Thumbs.db") != 0 &&
           strcasecmp(entry->d_name, "desktop.ini") != 0;
}

// Maps come before the files that may be their companions.
static int compare_entries(const struct dirent **a, const struct dirent **b) {
    int order = !format_of((*a)->d_name) - !format_of((*b)->d_name);
    return order ? order : strcmp((*a)->d_name, (*b)->d_name);
}

static bool add_folder(catalogue *self, const char *pack_folder, problem *why) {
    buffer joined = {0};
    buffer_printf(&joined, "%s/maps", pack_folder);
    const char *folder = buffer_string(&joined);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, compare_entries);
    bool ok = count >= 0 || errno == ENOENT || problem_set(why, "%s: %s", folder, strerror(errno));
    size_t first = self->count;
    for (int i = 0; i < count; i++) {
        ok = ok && add_entry(self, first, folder, entries[i]->d_name, why);
        free(entries[i]);
    }
    free((void *)entries);
    buffer_fini(&joined);
    return ok;
}

// Stops just past FILE_BYTES_MAX.
static bool read_file(const char *path, buffer *text, problem *why) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return problem_set(why, "%s", strerror(errno));
    while (text->size <= FILE_BYTES_MAX && !feof(file) && !ferror(file))
        text->size += fread(buffer_reserve(text, READ_BYTES), 1, READ_BYTES, file);
    bool ok = !ferror(file) || problem_set(why, "%s", strerror(errno));
    fclose(file);
    return ok;
}

static bool read_text(arena *memory, const map_format *format, um_text text, grid *out,
                      problem *why) {
    um_writer compiled = {0};
    bool ok = format->read(text, &compiled, why) &&
              grid_read(decode_own(memory, arena_copy(memory, writer_finish(&compiled))), out);
    writer_fini(&compiled);
    return ok;
}

bool maps_read_file(arena *memory, const char *path, grid *out, problem *why) {
    if (!format_of(path))
        return problem_set(why, "%s: not a known map format: use " FORMAT_NAMES, path);
    buffer text = {0};
    bool ok = read_file(path, &text, why) &&
              read_text(memory, format_of(path), buffer_text(&text), out, why);
    buffer_fini(&text);
    return ok || problem_set(why, "%s: %s", path, why->text);
}

bool maps_read_sent(arena *memory, const um_value *sent, const um_value *settings, grid *out,
                    problem *why) {
    um_text text = um_string(sent);
    if (settings || text.size == 0 || text.size > MAPS_SENT_CELLS_MAX)
        return problem_set(why, "a map must be text of at most %d bytes", MAPS_SENT_CELLS_MAX);
    return read_text(memory, format_of(text.data[0] == 't' ? ".map" : ".txt"), text, out, why);
}

static bool compile_file(const map_file *file, um_writer *out, problem *why) {
    buffer text = {0};
    um_put_key(out, um_text_of(file->name));
    // The format sees the start of an oversized file first, since it can name the line at fault.
    bool ok = read_file(file->path, &text, why) && file->format->read(buffer_text(&text), out, why);
    if (ok && text.size > FILE_BYTES_MAX)
        ok = problem_set(why, "the file is over the limit of %d bytes", FILE_BYTES_MAX);
    buffer_fini(&text);
    return ok || problem_set(why, "%s: %s", file->path, why->text);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const map_file *)a)->name, ((const map_file *)b)->name);
}

static bool compile_catalogue(catalogue *self, um_writer *out, problem *why) {
    qsort(self->files, self->count, sizeof self->files[0], compare_names);
    um_open_map(out, "maps");
    size_t size_before = out->bytes.size;
    for (size_t i = 0; i < self->count; i++) {
        if (!compile_file(&self->files[i], out, why))
            return false;
        if (out->bytes.size - size_before > MAPS_COMPILED_BYTES_MAX)
            return problem_set(why, "%s: the pack's maps compile to over the limit of %d bytes",
                               self->files[i].path, MAPS_COMPILED_BYTES_MAX);
    }
    um_close(out);
    return true;
}

bool maps_compile(const char *folder, const char *default_folder, um_writer *out, problem *why) {
    catalogue *found = memory_new(1, sizeof *found);
    bool ok = add_folder(found, folder, why) &&
              (!default_folder || add_folder(found, default_folder, why)) &&
              compile_catalogue(found, out, why);
    for (size_t i = 0; i < found->count; i++)
        free(found->files[i].path);
    free(found);
    return ok;
}

bool maps_are_in(const char *folder) {
    content_path path = content_join(folder, "maps");
    DIR *entries = opendir(path.text);
    // A folder that cannot be read counts, so that compiling it reports why.
    if (!entries)
        return errno != ENOENT && errno != ENOTDIR;
    bool has_map = false;
    for (const struct dirent *entry; !has_map && (entry = readdir(entries));)
        has_map = is_visible(entry) && format_of(entry->d_name);
    closedir(entries);
    return has_map;
}
