#include "service.h"

#include "proto/handlers.h"
#include "saves.h"
#include "shop.h"

#define NAME_FIELD(key) \
    { .name = (key), .type = UM_FIELD_STRING, .required = true }
#define QUANTITY_FIELD \
    { .name = "quantity", .type = UM_FIELD_INT, .min = 1, .max = SHOP_QUANTITY_MAX }
#define VERSION_FIELD \
    { .name = "version", .type = UM_FIELD_INT, .required = true }

static const um_handler handlers[] = {
    {.id = HANDLER_GET_WALLET, .name = "getWallet", .kind = UM_READ, .run = shop_get_wallet},
    {.id = HANDLER_GET_SHOP, .name = "getShop", .kind = UM_READ, .run = shop_list},
    {
        .id = HANDLER_BUY_ITEM,
        .name = "buyItem",
        .kind = UM_CHANGE,
        .fields = UM_FIELDS(NAME_FIELD("offerId"), QUANTITY_FIELD,
                            {.name = "price", .type = UM_FIELD_MAP}),
        .run = shop_buy,
    },
    {
        .id = HANDLER_USE_ITEM,
        .name = "useItem",
        .kind = UM_CHANGE,
        .fields = UM_FIELDS(NAME_FIELD("itemId"), QUANTITY_FIELD),
        .run = shop_use_item,
    },
    {
        .id = HANDLER_LIST_SAVES,
        .name = "listSaves",
        .kind = UM_READ,
        .documents = UM_DOCUMENTS(SAVES_DOCUMENT),
        .run = saves_list,
    },
    {
        .id = HANDLER_GET_SAVE,
        .name = "getSave",
        .kind = UM_READ,
        .fields = UM_FIELDS(NAME_FIELD("slot")),
        .documents = UM_DOCUMENTS(SAVES_DOCUMENT),
        .run = saves_get,
    },
    {
        .id = HANDLER_PUT_SAVE,
        .name = "putSave",
        .kind = UM_CHANGE,
        .fields = UM_FIELDS(NAME_FIELD("slot"), VERSION_FIELD,
                            {.name = "data", .type = UM_FIELD_ANY, .required = true}),
        .documents = UM_DOCUMENTS(SAVES_DOCUMENT),
        .run = saves_put,
    },
    {
        .id = HANDLER_DELETE_SAVE,
        .name = "deleteSave",
        .kind = UM_CHANGE,
        .fields = UM_FIELDS(NAME_FIELD("slot"), VERSION_FIELD),
        .documents = UM_DOCUMENTS(SAVES_DOCUMENT),
        .run = saves_delete,
    },
    {0},
};

const um_service wallet_service = {.name = "wallet", .handlers = handlers};
