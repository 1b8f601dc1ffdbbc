#include "umpire/options.h"

#include "umpire/base.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    char string[64];
} option_label;

static bool add_value(um_option_list *values, um_text value, const char *source, um_problem *why) {
    if (values->count == UM_OPTION_VALUES_MAX)
        return um_problem_set(why, "%s takes at most %d values", source, UM_OPTION_VALUES_MAX);
    values->values[values->count++] = value;
    return true;
}

static bool set_list(um_option_list *values, const char *value, const char *source,
                     um_problem *why) {
    while (*(value += strspn(value, ", "))) {
        size_t size = strcspn(value, ", ");
        if (!add_value(values, (um_text){value, size}, source, why))
            return false;
        value += size;
    }
    return true;
}

static bool set_flag(bool *flag, const char *value, const char *source, um_problem *why) {
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < UM_COUNT_OF(words); i++) {
        if (strcasecmp(value, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    }
    return um_problem_set(why, "%s must be true or false, not '%s'", source, value);
}

static bool set_value(const um_option *self, const char *value, const char *source,
                      um_problem *why) {
    if (self->flag)
        return set_flag(self->flag, value, source, why);
    if (self->list)
        return set_list(self->list, value, source, why);
    if (self->text) {
        *self->text = value;
        return true;
    }
    char *end;
    errno = 0;
    int64_t number = strtoll(value, &end, 10);
    if (errno || end == value || *end || number < self->min || number > self->max)
        return um_problem_set(why,
                              "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                              source, self->min, self->max, value);
    *self->integer = number;
    return true;
}

static const um_option *find_option(const um_option *options, const char *start) {
    um_text name = {start, strcspn(start, "=")};
    for (; options->name; options++) {
        if (um_text_equal(name, um_text_of(options->name)))
            return options;
    }
    return NULL;
}

static option_label variable_of(const um_option *self) {
    option_label name;
    snprintf(name.string, sizeof name.string, "UMPIRE_%s", self->name);
    for (char *c = name.string; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return name;
}

void um_options_export(const um_option *options) {
    for (const um_option *each = options; each->name; each++) {
        um_buffer value = {0};
        if (each->integer || each->flag)
            um_buffer_append_int(&value, each->integer ? *each->integer : *each->flag);
        else if (each->text && *each->text)
            um_buffer_append_string(&value, *each->text);
        for (size_t i = 0; each->list && i < each->list->count; i++)
            um_buffer_printf(&value, "%.*s,", UM_PRINT(each->list->values[i]));
        option_label name = variable_of(each);
        UM_ENSURE(setenv(name.string, um_buffer_string(&value), 1) == 0);
        um_buffer_fini(&value);
    }
}

static bool read_variable(const um_option *self, um_problem *why) {
    option_label name = variable_of(self);
    const char *value = getenv(name.string);
    // Compose passes a variable that was not set as an empty one.
    return !value || !*value || set_value(self, value, name.string, why);
}

bool um_options_parse(const um_command_line *line, int argc, char **argv, um_problem *why) {
    uint64_t given = 0; // a bit for each option
    for (size_t i = 0; line->options[i].name; i++)
        UM_ENSURE(i < CHAR_BIT * sizeof given);
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], "--", 2) != 0) {
            if (!line->operands)
                return um_problem_set(why, "unexpected argument '%s'", argv[i]);
            if (!add_value(line->operands, um_text_of(argv[i]), "the command", why))
                return false;
            continue;
        }
        const um_option *found = find_option(line->options, argv[i] + 2);
        if (!found)
            return um_problem_set(why, "unknown option '%s'", argv[i]);
        option_label flag;
        snprintf(flag.string, sizeof flag.string, "--%s", found->name);
        const char *equals = strchr(argv[i], '=');
        if (!equals && !found->flag && i + 1 == argc)
            return um_problem_set(why, "%s needs a value (%s)", flag.string, found->value_name);
        const char *value = equals ? equals + 1 : found->flag ? "true" : argv[++i];
        if (!set_value(found, value, flag.string, why))
            return false;
        given |= UINT64_C(1) << (found - line->options);
    }
    for (size_t i = 0; line->options[i].name; i++) {
        const um_option *each = &line->options[i];
        const um_option *rival =
            each->yields_to ? find_option(line->options, each->yields_to) : each;
        UM_ENSURE(rival);
        bool is_settled = (given >> i | given >> (rival - line->options)) & 1;
        if (!is_settled && !read_variable(each, why))
            return false;
    }
    return true;
}

static void print_help(const um_command_line *line) {
    printf("Usage: %s\n\n%s\n\nOptions:\n", line->usage, line->summary);
    for (const um_option *each = line->options; each->name; each++) {
        option_label left;
        snprintf(left.string, sizeof left.string, "--%s %s", each->name,
                 each->flag ? "" : each->value_name);
        // The man page's generator splits the line at two spaces.
        printf("  %-25s  %s", left.string, each->help);
        if (each->text && *each->text)
            printf(" (default %s)", *each->text);
        if (each->integer && *each->integer != 0)
            printf(" (default %" PRId64 ")", *each->integer);
        printf("\n");
    }
    printf("\nEach option is also a variable: --some-name is UMPIRE_SOME_NAME.\n");
}

void um_options_parse_or_exit(const um_command_line *line, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help(line);
            exit(0);
        }
        if (strcmp(argv[i], "--version") == 0) {
            puts("umpire " UMPIRE_VERSION);
            exit(0);
        }
    }
    um_problem why;
    if (!um_options_parse(line, argc, argv, &why)) {
        fprintf(stderr, "%s: %s\nUsage: %s (see --help)\n", program_invocation_short_name, why.text,
                line->usage);
        exit(2);
    }
}
