/* Binds the recorder. */
#include "lua/binding.h"

#include "capture/recorder/recorder.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_count(lua_State *lua, const char *key, uint64_t count) {
    lua_pushinteger(lua, (lua_Integer)count);
    lua_setfield(lua, -2, key);
}

/* Takes the output's path a list of words, and maybe a file for what the program prints. Gives a
 * table of what happened. With that file the caller goes on, so its signals are unblocked again. */
static int record(lua_State *lua) {
    const char *output = luaL_checkstring(lua, 1);
    size_t count = lua_rawlen(lua, 2);
    int log = lua_isnoneornil(lua, 3) ? 0 : fileno(check_file(lua, 3));
    char **command = push_scratch(lua, count + 1, sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 2, (lua_Integer)i + 1);
        command[i] = (char *)luaL_checkstring(lua, -1);
        lua_pop(lua, 1);
    }
    struct recording result;
    struct error error;
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    int code = recorder_run(&(struct record_request){output, command, log}, &result, &error);
    if (log) sigprocmask(SIG_SETMASK, &blocked, NULL);
    lua_newtable(lua);
    if (code) {
        lua_pushstring(lua, error.message);
        lua_setfield(lua, -2, "problem");
    }
    set_count(lua, "code", (uint64_t)(code ? code : WEXITSTATUS(result.wait_status)));
    if (!code && WIFSIGNALED(result.wait_status))
        set_count(lua, "signal", (uint64_t)WTERMSIG(result.wait_status));
    if (result.interruption) set_count(lua, "interruption", (uint64_t)result.interruption);
    set_count(lua, "processes", result.process_count);
    set_count(lua, "running", result.left_running);
    set_count(lua, "foreign", result.foreign_count);
    set_count(lua, "bytes", result.bytes);
    return 1;
}

/* Dies of the signal that the program died of, leaving no core dump of its own. */
static int die_of(lua_State *lua) {
    int number = (int)luaL_checkinteger(lua, 1);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}

/* Takes a signal that the recorder kept from this process, and lets it have its usual effect. */
static int interrupt(lua_State *lua) {
    raise((int)luaL_checkinteger(lua, 1));
    fail(lua, ERROR_INTERRUPTED);
}

void bind_record(lua_State *lua) {
    luaL_setfuncs(
        lua,
        (const luaL_Reg[]){
            {"record", record}, {"die_of", die_of}, {"interrupt", interrupt}, {NULL, NULL}},
        0);
}
