/* JSON text as Lua values. */
#include "lua/binding.h"

#include "format/foreign/json.h"
#include "format/foreign/numeral.h"

static void push_text(lua_State *lua, struct span raw) {
    static struct buffer scratch; /* static, so that an error while pushing leaks nothing */
    push_span(lua, json_text(raw, &scratch));
    if (scratch.failed) fail(lua, "out of memory");
}

static void push_scalar(lua_State *lua, struct span raw) {
    int64_t whole;
    double real;
    if (raw.bytes[0] == '"')
        push_text(lua, raw);
    else if (numeral_integer(raw, &whole))
        lua_pushinteger(lua, whole);
    else if (numeral_double(raw, &real))
        lua_pushnumber(lua, real);
    else
        lua_pushboolean(lua, span_is(raw, "true"));
}

/* The text is known to be valid, which also bounds its depth. */
static void push_value(lua_State *lua, struct json *json) {
    luaL_checkstack(lua, 4, NULL);
    char first = json_peek(json);
    struct span raw;
    if (first != '{' && first != '[') {
        json_value(json, &raw);
        push_scalar(lua, raw);
        return;
    }
    lua_newtable(lua);
    for (lua_Integer place = 1;
         first == '{' ? json_member(json, place == 1, &raw) : json_item(json, place == 1);
         place++) {
        if (first == '{')
            push_text(lua, (struct span){raw.bytes - 1, raw.length + 2});
        else
            lua_pushinteger(lua, place);
        push_value(lua, json);
        lua_rawset(lua, -3);
    }
}

/* Gives the value, in which null is false; or nil, what is wrong, and at which byte. */
static int parse_json(lua_State *lua) {
    struct span text = check_span(lua, 1), raw;
    struct json json = json_over(text);
    if (json_value(&json, &raw) && (json_peek(&json), json.at == json.end)) {
        json = json_over(text);
        push_value(lua, &json);
        return 1;
    }
    lua_pushnil(lua);
    lua_pushstring(lua, json.at >= json.end ? "it ends early"
                        : json.problem      ? json.problem
                                            : "more follows its end");
    lua_pushinteger(lua, json.at - text.bytes);
    return 3;
}

void bind_json(lua_State *lua) {
    luaL_setfuncs(lua, (const luaL_Reg[]){{"parse_json", parse_json}, {NULL, NULL}}, 0);
}
