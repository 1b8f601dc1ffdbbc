// What the built-in games need of a call's wallet, beyond the public header.
#ifndef WORKER_CALL_WALLET_H
#define WORKER_CALL_WALLET_H

#include "store/wallet.h"

// The wallet with the call's changes so far, or NULL after stopping the call.
const wallet *call_wallet(um_call *call);

#endif
