/* Embeds Lua. It runs a script inside a zone, and then as a coroutine what the script returns,
 * with a zone around each turn. */
#include <proflua.h>
#include <proflua/lua_module.h>

#include <lauxlib.h>
#include <lualib.h>

static int native(lua_State *L) {
    PROF_ZONE("native");
    lua_call(L, 0, 0);
    return 0;
}

int main(int count, char **words) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    luaL_requiref(L, "proflua", luaopen_proflua, 0);
    lua_register(L, "native", native);
    if (count < 2 || luaL_loadfile(L, words[1])) return 1;
    PROF_BEGIN("script");
    int status = prof_lua_pcall(L, 0, 1, 0), results;
    PROF_END();
    if (status == LUA_OK && lua_isfunction(L, -1)) {
        lua_State *coroutine = lua_newthread(L);
        lua_pushvalue(L, -2);
        lua_xmove(L, coroutine, 1);
        do {
            PROF_ZONE("turn");
            status = prof_lua_resume(coroutine, L, 0, &results);
        } while (status == LUA_YIELD);
    }
    PROF_BEGIN("after");
    PROF_END();
    lua_close(L);
    return 0;
}
