/* Lua tells no one of a yield or a caught error, so the functions that see them are replaced. */
#ifndef LUA_MODULE_CONTROL_FLOW_H
#define LUA_MODULE_CONTROL_FLOW_H

#include <lua.h>

/* Replaces pcall, xpcall, coroutine.resume and coroutine.wrap, where they are still Lua's own, with
 * functions that do the same and keep zones right. The nesting is on top of the stack. */
void control_flow_watch(lua_State *L);

#endif
