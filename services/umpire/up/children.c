#include "children.h"

#include "base/clock.h"
#include "base/log.h"
#include "proto/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    // A child that dies younger than this, more often in a row than that, is in a crash loop.
    QUICK_DEATH_MS = 1000,
    QUICK_DEATHS_FORGIVEN = 3,
    RESTART_DELAY_MS_MIN = 100,
    RESTART_DELAY_MS_MAX = 5000,
    // Long enough for any request that was admitted.
    STOP_GRACE_MS = LIMIT_DEADLINE_MS + 2 * LIMIT_CLOCK_SKEW_MS,
};

#define NEVER_MS INT64_MAX

static child_process *child_of(list *link) {
    return CONTAINER_OF(link, child_process, link);
}

void children_init(children *self) {
    *self = (children){0};
    list_init(&self->members);
    sigemptyset(&self->signals);
    sigaddset(&self->signals, SIGINT);
    sigaddset(&self->signals, SIGTERM);
    sigaddset(&self->signals, SIGCHLD);
    // A closed terminal stops the cluster in order too, except under nohup.
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&self->signals, SIGHUP);
    // Inherited as ignored, it would have the kernel discard the children's exit statuses.
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &self->signals, NULL);
}

// --- Starting

// Runs between fork and exec while libzmq may have threads, so it makes only system calls.
// Returns only on failure.
static void become(const child_process *child, pid_t parent) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        return;
    // In its own group it does not get the terminal's Ctrl-C, and must still be free to log there.
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    // Ignoring it for a moment discards a Ctrl-C that came since the fork.
    signal(SIGINT, SIG_IGN);
    signal(SIGINT, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    // Our stdout is for the `ready` line alone.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!child->folder || chdir(child->folder) == 0)
        execv(child->arguments[0], child->arguments);
}

static bool launch(child_process *child, problem *why) {
    child->started_ms = clock_steady_ms();
    // A successful exec closes the pipe, and a failed one sends its errno down it.
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return problem_set(why, "cannot start %s: %s", child->name, strerror(errno));
    pid_t parent = getpid();
    pid_t pid = fork();
    int error = errno;
    if (pid == 0) {
        become(child, parent);
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0 ? 126 : 127);
    }
    close(report[1]);
    bool has_failed = pid < 0 || read(report[0], &error, sizeof error) > 0;
    close(report[0]);
    if (!has_failed) {
        child->pid = pid;
        return true;
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return problem_set(why, "cannot start %s: %s", child->arguments[0], strerror(error));
}

bool children_start(children *self, child_role role, const char *name, const char *const *arguments,
                    const char *folder, problem *why) {
    size_t count = 0;
    while (arguments[count])
        count++;
    ENSURE(count > 0);
    child_process *child = memory_new(1, sizeof *child);
    child->role = role;
    child->name = name;
    child->folder = folder ? memory_copy(folder, strlen(folder)) : NULL;
    child->arguments = memory_new(count + 1, sizeof *child->arguments);
    for (size_t i = 0; i < count; i++)
        child->arguments[i] = memory_copy(arguments[i], strlen(arguments[i]));
    list_append(&self->members, &child->link);
    return launch(child, why);
}

// --- Watching

static void await_signal(children *self, int64_t until_ms) {
    int64_t left_ms = until_ms - clock_steady_ms();
    struct timespec timeout = {0};
    if (left_ms > 0)
        timeout = (struct timespec){.tv_sec = left_ms / 1000, .tv_nsec = left_ms % 1000 * 1000000};
    int number = sigtimedwait(&self->signals, NULL, until_ms == NEVER_MS ? NULL : &timeout);
    if (number > 0 && number != SIGCHLD)
        self->is_asked_to_stop = true;
}

typedef struct {
    child_process *child;
    bool is_clean;
    problem how;
} death;

static bool reap(children *self, death *found) {
    int status;
    pid_t pid;
    // As a container's first process we also inherit orphans, which match no member.
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        LIST_EACH (link, &self->members) {
            child_process *child = child_of(link);
            if (child->pid != pid)
                continue;
            child->pid = 0;
            found->child = child;
            found->is_clean = WIFSIGNALED(status) ? WTERMSIG(status) == SIGTERM : status == 0;
            if (WIFSIGNALED(status))
                problem_describe(&found->how, "%s (pid %d) was ended by signal %d (%s)",
                                 child->name, pid, WTERMSIG(status), strsignal(WTERMSIG(status)));
            else
                problem_describe(&found->how, "%s (pid %d) exited with status %d", child->name, pid,
                                 WEXITSTATUS(status));
            return true;
        }
    }
    return false;
}

bool children_pause(children *self, int64_t pause_ms, problem *why) {
    await_signal(self, clock_steady_ms() + pause_ms);
    if (self->is_asked_to_stop)
        return problem_set(why, "stopped before the cluster was ready");
    death found;
    return !reap(self, &found) ||
           problem_set(why, "%s before the cluster was ready", found.how.text);
}

int64_t children_restart_delay_ms(unsigned quick_deaths) {
    if (quick_deaths <= QUICK_DEATHS_FORGIVEN)
        return 0;
    int64_t delay_ms = RESTART_DELAY_MS_MIN;
    for (unsigned i = QUICK_DEATHS_FORGIVEN + 1; i < quick_deaths; i++) {
        delay_ms *= 2;
        if (delay_ms >= RESTART_DELAY_MS_MAX)
            return RESTART_DELAY_MS_MAX;
    }
    return delay_ms;
}

static void plan_restart(child_process *child, const problem *cause) {
    int64_t now_ms = clock_steady_ms();
    child->quick_deaths = now_ms - child->started_ms < QUICK_DEATH_MS ? child->quick_deaths + 1 : 0;
    int64_t delay_ms = children_restart_delay_ms(child->quick_deaths);
    child->restart_ms = now_ms + delay_ms;
    if (delay_ms == 0)
        log_warning("%s; restarting it", cause->text);
    else
        log_warning("%s; it keeps failing, so restarting it in %d ms", cause->text, (int)delay_ms);
}

// Returns when the next restart is due.
static int64_t restart_those_due(children *self) {
    int64_t next_ms = NEVER_MS;
    LIST_EACH (link, &self->members) {
        child_process *child = child_of(link);
        problem why;
        if (!child->pid && child->restart_ms <= clock_steady_ms() && !launch(child, &why))
            plan_restart(child, &why);
        if (!child->pid && child->restart_ms < next_ms)
            next_ms = child->restart_ms;
    }
    return next_ms;
}

void children_supervise(children *self) {
    while (!self->is_asked_to_stop) {
        death found;
        while (reap(self, &found))
            plan_restart(found.child, &found.how);
        await_signal(self, restart_those_due(self));
    }
}

// --- Stopping

// Returns how many are still there. Signal 0 only counts them.
static size_t signal_role(children *self, child_role role, int number) {
    size_t count = 0;
    LIST_EACH (link, &self->members) {
        child_process *child = child_of(link);
        if (child->role != role || !child->pid)
            continue;
        if (number == SIGKILL)
            log_warning("%s (pid %d) did not stop in time; killing it", child->name, child->pid);
        kill(child->pid, number);
        count++;
    }
    return count;
}

static void stop_role(children *self, child_role role) {
    // One that is suspended would not act on SIGTERM.
    signal_role(self, role, SIGCONT);
    signal_role(self, role, SIGTERM);
    int64_t kill_ms = clock_steady_ms() + STOP_GRACE_MS;
    for (;;) {
        death found;
        while (reap(self, &found)) {
            if (!found.is_clean)
                log_warning("%s", found.how.text);
        }
        if (signal_role(self, role, 0) == 0)
            return;
        if (clock_steady_ms() >= kill_ms) {
            signal_role(self, role, SIGKILL);
            kill_ms = NEVER_MS;
        }
        await_signal(self, kill_ms);
    }
}

void children_fini(children *self) {
    stop_role(self, CHILD_GATEWAY);
    stop_role(self, CHILD_WORKER);
    stop_role(self, CHILD_REDIS);
    LIST_EACH (link, &self->members) {
        child_process *child = child_of(link);
        for (char **argument = child->arguments; *argument; argument++)
            free(*argument);
        free(child->arguments);
        free(child->folder);
        free(child);
    }
    list_init(&self->members);
}
