// Redis at its maxmemory refuses whatever might take more, unless a script says `allow-oom`. Only
// what is bounded says so: by what is stored already, by a cap, or by being an operator's doing.
#ifndef STORE_OOM_H
#define STORE_OOM_H

// Runs the command ARGV[1] on its one key even if Redis is full. The rest of ARGV follows the key.
extern const char oom_allowed_script[];
// Does nothing, and is refused if the server that holds its one key is full.
extern const char oom_check_script[];

#endif
