// `umpire new`: a game's folder. It is share/umpire/templates/common, then the language's folders,
// then copies of those of Umpire's files that the game needs, so that it stands alone.
#include "base/paths.h"
#include "commands.h"
#include "umpire/base.h"
#include "umpire/options.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEW_NAME_BYTES_MAX = 40 };

typedef struct {
    const char *name, *setup, *test, *run;
    bool is_for_node;
} language;

static const language languages[] = {
    {"ts", "npm install", "npm test", "\"node\", \"--import=tsx\", \"rules.ts\"", true},
    {"js", "npm install", "npm test", "\"node\", \"rules.js\"", true},
    {"c", "cmake -B build && cmake --build build", "(cd build && ctest --output-on-failure)", "",
     false},
};

// From share/umpire to the game's folder. These are what --update replaces.
static const struct {
    const char *from, *to;
    bool is_for_node;
} vendored[] = {
    {"platform.yaml", "vendor/platform.yaml", false},
    {"js/umpire.js", "public/vendor/umpire.js", false},
    {"js/umpire.d.ts", "public/vendor/umpire.d.ts", false},
    {"js/rooms.js", "public/vendor/rooms.js", false},
    {"js/rooms.d.ts", "public/vendor/rooms.d.ts", false},
    {"js-worker", "vendor/umpire-worker", true},
};

// What fills the templates' blanks.
typedef struct {
    const char *name;
    const language *language;
} blanks;

// It becomes a service, a program, an npm package and a Compose project, and must suit them all.
static bool check_name(const char *name, um_problem *why) {
    static const char *const taken[] = {"all",    "clean",   "help",    "install",
                                        "test",   "gateway", "account", "wallet",
                                        "boards", "social",  "console"};
    size_t size = strlen(name);
    if (name[0] < 'a' || name[0] > 'z' || size > NEW_NAME_BYTES_MAX || name[size - 1] == '-' ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != size)
        return um_problem_set(why,
                              "a game's name has 1 to %d small letters, digits and inner hyphens, "
                              "and starts with a letter, unlike '%s'",
                              NEW_NAME_BYTES_MAX, name);
    for (size_t i = 0; i < UM_COUNT_OF(taken); i++) {
        if (strcmp(name, taken[i]) == 0)
            return um_problem_set(why, "'%s' means something else to the tools: choose another",
                                  name);
    }
    return true;
}

// With NULL, the line is left as it is.
static void fill_in(um_buffer *out, const char *line, const blanks *with) {
    if (!with) {
        um_buffer_append_string(out, line);
        return;
    }
    const struct {
        const char *blank, *value;
    } fillings[] = {
        {"__NAME__", with->name},
        {"__LANG__", with->language->name},
        {"__SETUP__", with->language->setup},
        {"__TEST__", with->language->test},
        {"__RUN__", with->language->run},
    };
    while (*line) {
        size_t i = 0;
        while (i < UM_COUNT_OF(fillings) &&
               strncmp(line, fillings[i].blank, strlen(fillings[i].blank)) != 0)
            i++;
        if (i == UM_COUNT_OF(fillings)) {
            um_buffer_append_byte(out, *line++);
        } else {
            um_buffer_append_string(out, fillings[i].value);
            line += strlen(fillings[i].blank);
        }
    }
}

static bool copy_file(const char *from, const char *to, const blanks *with) {
    FILE *file = fopen(from, "re");
    um_buffer text = {0};
    char *line = NULL;
    for (size_t room = 0; file && getline(&line, &room, file) > 0;)
        fill_in(&text, line, with);
    bool is_read = file && !ferror(file);
    if (!is_read)
        um_command_say("cannot read '%s': %s", from, strerror(errno));
    bool is_copied = is_read && um_command_write_file(to, um_buffer_text(&text));
    if (file)
        (void)fclose(file);
    free(line);
    um_buffer_fini(&text);
    return is_copied;
}

static bool join(file_path *out, const char *folder, const char *name) {
    um_problem why;
    if (paths_join(out, folder, name, &why))
        return true;
    um_command_say("%s", why.text);
    return false;
}

static bool make_folder(const char *path, bool may_exist) {
    if (mkdir(path, ACCESSPERMS) == 0 || (may_exist && errno == EEXIST))
        return true;
    um_command_say("cannot make the folder '%s': %s", path, strerror(errno));
    return false;
}

// Copies a file or a folder from one folder to another, over what is there.
// NOLINTNEXTLINE(misc-no-recursion): as deep as our own templates.
static bool copy(const char *from_folder, const char *from_name, const char *to_folder,
                 const char *to_name, const blanks *with) {
    file_path from, to;
    if (!join(&from, from_folder, from_name) || !join(&to, to_folder, to_name))
        return false;
    DIR *entries = opendir(from.string);
    if (!entries)
        return copy_file(from.string, to.string, with);
    bool is_copied = make_folder(to.string, true);
    for (const struct dirent *entry; is_copied && (entry = readdir(entries));) {
        // A build's share/umpire links to the source, where an SDK has its own tsconfig.json.
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
            (!with && !strcmp(entry->d_name, "tsconfig.json")))
            continue;
        um_buffer name = {0};
        fill_in(&name, entry->d_name, with);
        is_copied = copy(from.string, entry->d_name, to.string, um_buffer_string(&name), with);
        um_buffer_fini(&name);
    }
    closedir(entries);
    return is_copied;
}

static bool copy_vendored(const char *share, const char *game, bool is_for_node) {
    file_path folder;
    bool is_copied = join(&folder, game, "vendor") && make_folder(folder.string, true);
    // A game may have no page, or keep it elsewhere.
    bool has_page = is_copied && join(&folder, game, "public") && access(folder.string, F_OK) == 0;
    if (has_page)
        is_copied = join(&folder, game, "public/vendor") && make_folder(folder.string, true);
    for (size_t i = 0; is_copied && i < UM_COUNT_OF(vendored); i++) {
        bool is_for_page = strncmp(vendored[i].to, "public/", strlen("public/")) == 0;
        if ((is_for_node || !vendored[i].is_for_node) && (has_page || !is_for_page))
            is_copied = copy(share, vendored[i].from, game, vendored[i].to, NULL);
    }
    return is_copied;
}

static bool update_game(const char *share, const char *game) {
    file_path path;
    if (!join(&path, game, "vendor/platform.yaml"))
        return false;
    if (access(path.string, F_OK) != 0) {
        um_command_say("'%s' is not a folder that umpire new made: it has no vendor/platform.yaml",
                       game);
        return false;
    }
    if (!join(&path, game, "package.json") ||
        !copy_vendored(share, game, access(path.string, F_OK) == 0))
        return false;
    printf("Updated Umpire's files in '%s'.\n", game);
    return true;
}

// The folder must not exist, so nothing of the user's is ever overwritten.
static bool make_game(const char *share, const blanks *with) {
    const language *chosen = with->language;
    file_path templates;
    if (!join(&templates, share, "templates") || !make_folder(with->name, false) ||
        !copy(templates.string, "common", ".", with->name, with) ||
        (chosen->is_for_node && !copy(templates.string, "node", ".", with->name, with)) ||
        !copy(templates.string, chosen->name, ".", with->name, with) ||
        !copy_vendored(share, with->name, chosen->is_for_node))
        return false;
    printf("Made %s. To play it:\n  cd %s\n  %s\n  umpire dev\n", with->name, with->name,
           chosen->setup);
    return true;
}

int command_new(int argc, char **argv) {
    const char *language_name = "js";
    bool is_update = false;
    um_option_list names = {0};
    const um_option options[] = {
        {"lang", "LANGUAGE", "The rules' language: ts, js or c", .text = &language_name},
        {"update", NULL, "Only renew the copies of Umpire's files in the existing folder NAME",
         .flag = &is_update},
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire new NAME [OPTIONS]",
                           "Makes the folder NAME, with a small game: its rules, a test, a pack, "
                           "a page and a Compose file.",
                           options, &names},
        argc, argv);
    if (names.count != 1) {
        um_command_say("new takes one name, as in: umpire new daily --lang ts");
        return UM_COMMAND_MISUSED;
    }
    blanks with = {.name = names.values[0].data};
    for (size_t i = 0; i < UM_COUNT_OF(languages); i++) {
        if (strcmp(language_name, languages[i].name) == 0)
            with.language = &languages[i];
    }
    if (!with.language) {
        um_command_say("--lang must be ts, js or c, not '%s'", language_name);
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    if (!is_update && !check_name(with.name, &why))
        return um_command_end(UM_COMMAND_MISUSED, &why);
    file_path share;
    if (!paths_beside_program(&share, "../share/umpire", &why))
        return um_command_end(UM_COMMAND_FAILED, &why);
    bool is_done =
        is_update ? update_game(share.string, with.name) : make_game(share.string, &with);
    return is_done ? UM_COMMAND_SUCCEEDED : UM_COMMAND_FAILED;
}
