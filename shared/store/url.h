// The address and credentials in a Redis URL.
#ifndef STORE_URL_H
#define STORE_URL_H

#include "base/problem.h"

typedef struct {
    char host[256]; // or a socket's path, when the port is 0
    int port;
    int database;
    char user[256];
    char password[1024];
} store_url;

// The problem never quotes the URL, which may hold a password.
bool store_url_parse(const char *text, store_url *url, problem *why) UM_MUST_USE;

#endif
