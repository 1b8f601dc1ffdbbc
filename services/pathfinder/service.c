#include "services/pathfinder/service.h"

#include "content/maps.h"
#include "proto/handlers.h"
#include "services/pathfinder/dangers.h"
#include "services/pathfinder/history.h"
#include "services/pathfinder/paths.h"

static const um_handler HANDLERS[] = {
    {
        .id = HANDLER_FIND_PATH,
        .name = "findPath",
        .kind = UM_CHANGE,
        .flags = UM_LARGE_REPLY,
        .fields = UM_FIELDS({"map", UM_FIELD_STRING, false, 1, MAPS_NAME_BYTES_MAX},
                            {.name = "start", .type = UM_FIELD_CELL, .required = true},
                            {.name = "goal", .type = UM_FIELD_CELL, .required = true},
                            {.name = "diagonal", .type = UM_FIELD_BOOL},
                            {.name = "avoidDangers", .type = UM_FIELD_BOOL},
                            {.name = "trace", .type = UM_FIELD_BOOL}),
        .documents = UM_DOCUMENTS(DANGERS_DOCUMENT, HISTORY_DOCUMENT),
        .run = paths_find,
    },
    {
        .id = HANDLER_GET_DANGERS,
        .name = "getDangers",
        .kind = UM_CHANGE,
        .fields = UM_FIELDS({.name = "reroll", .type = UM_FIELD_BOOL}),
        .documents = UM_DOCUMENTS(DANGERS_DOCUMENT),
        .run = dangers_get,
    },
    {
        .id = HANDLER_GET_PATH_HISTORY,
        .name = "getPathHistory",
        .kind = UM_READ,
        .documents = UM_DOCUMENTS(HISTORY_DOCUMENT),
        .run = history_get,
    },
    {
        .id = HANDLER_ROUTE,
        .name = "route",
        .kind = UM_QUESTION,
        .fields = UM_FIELDS({.name = "pack", .type = UM_FIELD_STRING, .required = true},
                            {"map", UM_FIELD_STRING, true, 1, MAPS_NAME_BYTES_MAX},
                            {.name = "start", .type = UM_FIELD_CELL, .required = true},
                            {.name = "goal", .type = UM_FIELD_CELL, .required = true},
                            {.name = "walls", .type = UM_FIELD_ARRAY}),
        .run = paths_answer_route,
    },
    {0},
};

const um_service pathfinder_service = {"pathfinder", HANDLERS};
