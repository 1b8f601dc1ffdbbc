#include "games/paths/command/picture.h"

#include "umpire/base.h"

#include <math.h>
#include <stdlib.h>

// The cells that one character or square stands for.
typedef struct {
    int32_t width, height;
} picture_block;

// How many quarters of a block are wall. None and all are exact, so no wall or gap vanishes.
enum { PICTURE_OPEN = 0, PICTURE_SOLID = 4 };

typedef struct {
    int walls;
    int cost; // the mean of the open cells, rounded up
} picture_ground;

static int32_t divide_up(int32_t total, int32_t part) {
    return (total + part - 1) / part;
}

static picture_ground ground_at(const grid *map, picture_block block, int32_t column, int32_t row) {
    int32_t cells = 0;
    int32_t open = 0;
    int32_t costs = 0;
    for (int32_t y = row * block.height; y < (row + 1) * block.height && y < map->height; y++) {
        for (int32_t x = column * block.width; x < (column + 1) * block.width && x < map->width;
             x++) {
            cells++;
            if (grid_is_open(map, x, y)) {
                open++;
                costs += grid_cost(map, x, y);
            }
        }
    }
    if (open == 0)
        return (picture_ground){PICTURE_SOLID, 1};
    return (picture_ground){divide_up((cells - open) * (PICTURE_SOLID - 1), cells),
                            divide_up(costs, open)};
}

// --- Text: only ASCII, so that it reads the same in any terminal, file or locale.

#define PLAIN "\033[0m"

static const char GROUND_MARKS[PICTURE_SOLID + 2] = ".:+%#";
// Each mark is a little darker than its background, so that walls read as shapes.
static const char *const GROUND_COLOURS[PICTURE_SOLID + 1] = {
    "\033[0;38;5;251;48;5;255m", "\033[0;38;5;248;48;5;251m", "\033[0;38;5;244;48;5;247m",
    "\033[0;38;5;240;48;5;243m", "\033[0;38;5;237;48;5;239m"};
static const char TERRAIN_COLOUR[] = "\033[0;38;5;94;48;5;223m";
static const char PATH_COLOUR[] = "\033[0;1;38;5;231;48;5;26m";
static const char START_COLOUR[] = "\033[0;1;38;5;231;48;5;28m";
static const char GOAL_COLOUR[] = "\033[0;1;38;5;231;48;5;160m";

typedef struct {
    char mark;
    const char *colour;
} glyph;

typedef struct {
    picture_block block;
    int32_t columns, rows;
    glyph *glyphs;
} canvas;

// A character is about twice as high as it is wide, so a scaled map keeps its shape.
static picture_block block_to_fit(const grid *map, int32_t columns) {
    if (map->width <= columns && map->height <= columns)
        return (picture_block){1, 1};
    int32_t across = divide_up(map->width, columns);
    int32_t down = divide_up(map->height, 2 * columns);
    int32_t scale = across > down ? across : down;
    return (picture_block){scale, 2 * scale};
}

static glyph glyph_of(picture_ground ground) {
    if (ground.walls == PICTURE_OPEN && ground.cost > 1)
        return (glyph){(char)(ground.cost > 9 ? '^' : '0' + ground.cost), TERRAIN_COLOUR};
    return (glyph){GROUND_MARKS[ground.walls], GROUND_COLOURS[ground.walls]};
}

static void mark(canvas *self, grid_cell cell, glyph with) {
    self->glyphs[cell.y / self->block.height * self->columns + cell.x / self->block.width] = with;
}

static void print_row(um_buffer *out, const glyph *row, int32_t columns, bool has_colour) {
    for (int32_t x = 0; x < columns; x++) {
        if (has_colour && (x == 0 || row[x].colour != row[x - 1].colour))
            um_buffer_append_string(out, row[x].colour);
        um_buffer_append_byte(out, row[x].mark);
    }
    um_buffer_append_string(out, has_colour ? PLAIN "\n" : "\n");
}

static void print_legend(um_buffer *out, const grid *map, picture_block block) {
    um_buffer_append_string(out, "S start  G goal  * path  # wall");
    if (map->costs)
        um_buffer_append_string(out, "  2-9 cost  ^ more");
    if (block.height > 1)
        um_buffer_printf(out, "  :+%% partly wall\nEach character is %d by %d cells.", block.width,
                         block.height);
    um_buffer_append_byte(out, '\n');
}

void picture_text(um_buffer *out, const walk *route, int32_t columns, bool has_colour) {
    canvas self = {.block = block_to_fit(route->map, columns)};
    self.columns = divide_up(route->map->width, self.block.width);
    self.rows = divide_up(route->map->height, self.block.height);
    self.glyphs = um_memory_new((size_t)self.columns * self.rows, sizeof *self.glyphs);
    for (int32_t i = 0; i < self.columns * self.rows; i++)
        self.glyphs[i] =
            glyph_of(ground_at(route->map, self.block, i % self.columns, i / self.columns));
    for (size_t i = 0; i < route->count; i++)
        mark(&self, route->cells[i], (glyph){'*', PATH_COLOUR});
    mark(&self, route->goal, (glyph){'G', GOAL_COLOUR});
    mark(&self, route->start, (glyph){'S', START_COLOUR});
    for (size_t row = 0; row < (size_t)self.rows; row++)
        print_row(out, &self.glyphs[row * self.columns], self.columns, has_colour);
    print_legend(out, route->map, self.block);
    free(self.glyphs);
}

// --- SVG: one unit is one cell. It holds no text of the user's, so nothing needs escaping.

enum { LONGER_SIDE_PIXELS = 1024, CELL_PIXELS_MAX = 32 };

// Open ground, the shades of wall, and terrain that costs 2, up to 4, up to 8, and more.
static const char *const INKS[] = {"#f8f7f4", "#c9ccd1", "#999fa8", "#69717e", "#3a4352",
                                   "#f5e6c0", "#ebcf8f", "#dbb064", "#c28d45"};

static size_t ink_of(picture_ground ground) {
    if (ground.walls != PICTURE_OPEN)
        return (size_t)ground.walls;
    size_t tier = (ground.cost > 1) + (ground.cost > 2) + (ground.cost > 4) + (ground.cost > 8);
    return tier == 0 ? 0 : PICTURE_SOLID + tier;
}

// Each run of equal squares in a row is one rectangle. A stroke under a pixel thick would fade.
static void trace_row(um_buffer *outlines, const grid *map, picture_block block, int32_t row) {
    int32_t columns = divide_up(map->width, block.width);
    int32_t from = 0;
    size_t ink = 0;
    for (int32_t column = 0; column <= columns; column++) {
        size_t next = column < columns ? ink_of(ground_at(map, block, column, row)) : 0;
        if (next == ink)
            continue;
        if (ink != 0)
            um_buffer_printf(&outlines[ink], "M%d %dH%dv1H%dz", from, row, column, from);
        from = column;
        ink = next;
    }
}

static void draw_ground(um_buffer *out, const grid *map, int32_t scale) {
    um_buffer_printf(out, "<rect width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", map->width,
                     map->height, INKS[0]);
    um_buffer_printf(out, "<g transform=\"scale(%d)\" shape-rendering=\"crispEdges\">\n", scale);
    um_buffer outlines[UM_COUNT_OF(INKS)] = {0};
    // An element for each row: XML readers refuse an attribute of many megabytes.
    for (int32_t row = 0; row < divide_up(map->height, scale); row++) {
        trace_row(outlines, map, (picture_block){scale, scale}, row);
        for (size_t ink = 0; ink < UM_COUNT_OF(INKS); ink++) {
            if (outlines[ink].size > 0)
                um_buffer_printf(out, "<path fill=\"%s\" d=\"%s\"/>\n", INKS[ink],
                                 um_buffer_string(&outlines[ink]));
            um_buffer_fini(&outlines[ink]);
        }
    }
    um_buffer_append_string(out, "</g>\n");
}

static bool is_turning_point(const walk *route, size_t index) {
    if (index == 0 || index + 1 == route->count)
        return true;
    const grid_cell *at = &route->cells[index];
    return at[1].x - at->x != at->x - at[-1].x || at[1].y - at->y != at->y - at[-1].y;
}

static void draw_path(um_buffer *out, const walk *route, double thickness) {
    um_buffer_printf(out,
                     "<polyline fill=\"none\" stroke=\"#1f6feb\" stroke-width=\"%.3g\" "
                     "stroke-linejoin=\"round\" points=\"",
                     thickness);
    for (size_t i = 0; i < route->count; i++) {
        if (is_turning_point(route, i))
            um_buffer_printf(out, "%s%d,%d", i ? " " : "", route->cells[i].x, route->cells[i].y);
    }
    um_buffer_append_string(out, "\"/>\n");
}

// It is drawn at a size that browsers' least font size does not touch, and then scaled.
static void draw_end(um_buffer *out, grid_cell cell, char letter, const char *colour,
                     double radius) {
    um_buffer_printf(out,
                     "<g transform=\"translate(%d %d) scale(%.3g)\">"
                     "<circle r=\"10\" fill=\"%s\" stroke=\"#fff\"/>"
                     "<text y=\"4.5\" fill=\"#fff\" font-family=\"sans-serif\" font-size=\"13\" "
                     "font-weight=\"bold\" text-anchor=\"middle\">%c</text></g>\n",
                     cell.x, cell.y, radius / 10, colour, letter);
}

void picture_svg(um_buffer *out, const walk *route) {
    const grid *map = route->map;
    int32_t side = map->width > map->height ? map->width : map->height;
    // Whole pixels to a cell, where there is room, keep all walls equally thick.
    double pixels = (double)LONGER_SIDE_PIXELS / side;
    if (pixels > 1)
        pixels = fmin(floor(pixels), CELL_PIXELS_MAX);
    um_buffer_printf(out,
                     "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
                     "viewBox=\"0 0 %d %d\" role=\"img\">\n<title>",
                     ceil(map->width * pixels), ceil(map->height * pixels), map->width,
                     map->height);
    if (route->count > 0)
        um_buffer_printf(out, "A path of length %.2f", route->length);
    else
        um_buffer_append_string(out, "No path");
    um_buffer_printf(out, " from %d,%d to %d,%d</title>\n", route->start.x, route->start.y,
                     route->goal.x, route->goal.y);
    draw_ground(out, map, divide_up(side, PICTURE_SVG_SIDE_MAX));
    um_buffer_append_string(out, "<g transform=\"translate(.5 .5)\">\n");
    if (route->count > 0)
        draw_path(out, route, fmax(0.25, 3 / pixels));
    double radius = fmax(0.45, 9 / pixels);
    draw_end(out, route->goal, 'G', "#cf222e", radius);
    draw_end(out, route->start, 'S', "#1a7f37", radius);
    um_buffer_append_string(out, "</g>\n</svg>\n");
}
