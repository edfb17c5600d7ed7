/* Lends Lua's own pattern matching to the engine, with a small Lua state for each thread. */
#include "analysis/expr/text.h"
#include "lua/binding.h"

#include <lualib.h>

static int load_match(lua_State *lua) {
    luaopen_string(lua);
    lua_getfield(lua, -1, "match");
    return 1;
}

/* The state's stack holds string.match, and above it the last result. */
static void *open_matcher(void) {
    lua_State *lua = luaL_newstate();
    if (!lua) return NULL;
    lua_pushcfunction(lua, load_match);
    if (lua_pcall(lua, 0, 1, 0) == LUA_OK) return lua;
    lua_close(lua);
    return NULL;
}

static int call_match(lua_State *lua) {
    const struct span *texts = lua_touserdata(lua, 2);
    lua_pop(lua, 1);
    push_span(lua, texts[0]);
    push_span(lua, texts[1]);
    lua_call(lua, 2, 1);
    lua_tostring(lua, -1); /* a position capture is a number */
    return 1;
}

static bool find(void *matcher, struct span text, struct span pattern, struct span *found,
                 struct error *error) {
    lua_State *lua = matcher;
    lua_settop(lua, 1);
    lua_pushcfunction(lua, call_match);
    lua_pushvalue(lua, 1);
    lua_pushlightuserdata(lua, (struct span[]){text, pattern});
    if (lua_pcall(lua, 2, 1, 0) != LUA_OK)
        return FAIL(error, "the pattern '%.*s': %s", SPAN_ARGS(pattern), lua_tostring(lua, -1));
    found->bytes = lua_tolstring(lua, -1, &found->length);
    return true;
}

static void close_matcher(void *matcher) {
    lua_close(matcher);
}

const struct pattern_matcher lua_pattern_matcher = {open_matcher, find, close_matcher};
