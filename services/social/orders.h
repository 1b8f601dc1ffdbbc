// What the user's server and the console order alike: mail, promotion codes and prizes.
#ifndef SOCIAL_ORDERS_H
#define SOCIAL_ORDERS_H

#include <umpire/umpire.h>

// The `context` of a handler whose `run` is orders_run.
typedef struct {
    const char *name;
    um_status (*run)(um_call *call);
    const char *kind; // of its shared record, or NULL for a player's
} order;

// Runs the order. If the console gave it, the same commit tells the console's log.
um_status orders_run(um_call *call);
// Adds `declared`: the ids of the pack's currencies and items, for the console's forms.
void orders_put_declared(um_call *call);

um_status orders_mail_player(um_call *call);
um_status orders_mail_all(um_call *call);
um_status orders_withdraw_mail(um_call *call);
um_status orders_list_mail(um_call *call);

#endif
