// A Lua host written for Tracy. It runs the code that it is given.
#include <lua.hpp>

#include <tracy/Tracy.hpp>
#include <tracy/TracyLua.hpp>

int main(int count, char **words) {
    ZoneScoped;
    lua_State *L = luaL_newstate();
    tracy::LuaRegister(L);
    const bool has_failed = count < 2 || luaL_dostring(L, words[1]);
    lua_close(L);
    return has_failed;
}
