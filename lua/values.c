/* Values between Lua and the engine, and tables made from Lua's data. */
#include "lua/binding.h"

#include "analysis/expr/lexer.h"
#include "analysis/verbs/aggregate.h"
#include "analysis/verbs/verbs.h"

#define PATH_TYPE "proflua.path"
#define STORE_TYPE "proflua.store"

static int64_t check_string_word(lua_State *lua, int index) {
    int64_t string = string_intern(check_span(lua, index));
    if (string == NIL) fail(lua, "out of memory");
    return string;
}

static int64_t check_path_word(lua_State *lua, int index, const char *verb) {
    int64_t path = EMPTY_PATH;
    index = lua_absindex(lua, index);
    for (lua_Integer i = 1, count = (lua_Integer)lua_rawlen(lua, index); i <= count; i++) {
        if (lua_rawgeti(lua, index, i) != LUA_TSTRING)
            fail(lua, "%s: a list stands for a path, so it holds only names, not a %s", verb,
                 luaL_typename(lua, -1));
        if ((path = path_intern(path, check_string_word(lua, -1))) == NIL)
            fail(lua, "out of memory");
        lua_pop(lua, 1);
    }
    lua_pushnil(lua);
    if (path == EMPTY_PATH && lua_next(lua, index))
        fail(lua, "%s: a Lua table with keys is not a value", verb);
    if (path != EMPTY_PATH) lua_pop(lua, 1);
    return path;
}

struct value check_value(lua_State *lua, int index, const char *verb) {
    switch (lua_type(lua, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return (struct value){TYPE_NIL, NULL, NIL};
    case LUA_TBOOLEAN: return (struct value){TYPE_BOOLEAN, NULL, lua_toboolean(lua, index)};
    case LUA_TNUMBER:
        if (lua_isinteger(lua, index))
            return (struct value){TYPE_INTEGER, NULL, lua_tointeger(lua, index)};
        return (struct value){TYPE_FLOAT, NULL, float_value(lua_tonumber(lua, index))};
    case LUA_TSTRING: return (struct value){TYPE_STRING, NULL, check_string_word(lua, index)};
    case LUA_TTABLE: return (struct value){TYPE_PATH, NULL, check_path_word(lua, index, verb)};
    default:
        fail(lua, "%s: %s", verb,
             luaL_testudata(lua, index, TABLE_TYPE)
                 ? "a table is not a value; :value(...) or :count() gives one"
                 : "a value is a number, a string, a boolean, a path or nil");
    }
}

static void push_path(lua_State *lua, int64_t path, int paths) {
    if (paths && lua_rawgeti(lua, paths, path) != LUA_TNIL) return;
    if (paths) lua_pop(lua, 1);
    lua_createtable(lua, (int)path_node(path)->length, 0);
    for (int64_t at = path; at != EMPTY_PATH; at = path_node(at)->parent) {
        push_span(lua, string_text(path_node(at)->name));
        lua_rawseti(lua, -2, path_node(at)->length);
    }
    luaL_setmetatable(lua, PATH_TYPE);
    if (!paths) return;
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, paths, path);
}

void push_word(lua_State *lua, const struct expr *column, int64_t word, int paths) {
    lua_Integer whole;
    switch (word == NIL ? TYPE_NIL : column->type) {
    case TYPE_NIL: lua_pushnil(lua); break;
    case TYPE_BOOLEAN: lua_pushboolean(lua, (int)word); break;
    case TYPE_INTEGER: lua_pushinteger(lua, word); break;
    case TYPE_STRING: push_span(lua, string_text(word)); break;
    case TYPE_PATH: push_path(lua, word, paths); break;
    case TYPE_FLOAT:
        if (unit_is(column->unit, UNIT_NUMBER) && lua_numbertointeger(bits_float(word), &whole) &&
            (double)whole == bits_float(word))
            lua_pushinteger(lua, whole);
        else
            lua_pushnumber(lua, bits_float(word));
    }
}

static int path_to_string(lua_State *lua) {
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (lua_Integer i = 1, count = (lua_Integer)lua_rawlen(lua, 1); i <= count; i++) {
        if (i > 1) luaL_addstring(&text, " > ");
        lua_rawgeti(lua, 1, i);
        luaL_tolstring(lua, -1, NULL);
        lua_remove(lua, -2);
        luaL_addvalue(&text);
    }
    luaL_pushresult(&text);
    return 1;
}

static int path_concatenate(lua_State *lua) {
    luaL_tolstring(lua, 1, NULL);
    luaL_tolstring(lua, 2, NULL);
    lua_concat(lua, 2);
    return 1;
}

static int path_equals(lua_State *lua) {
    lua_Unsigned count = lua_rawlen(lua, 1);
    bool is_equal = lua_istable(lua, 1) && lua_istable(lua, 2) && count == lua_rawlen(lua, 2);
    for (lua_Integer i = 1; is_equal && i <= (lua_Integer)count; i++) {
        lua_rawgeti(lua, 1, i);
        lua_rawgeti(lua, 2, i);
        is_equal = lua_rawequal(lua, -1, -2);
        lua_pop(lua, 2);
    }
    lua_pushboolean(lua, is_equal);
    return 1;
}

/* Gives the number and its unit; or nothing, and a message. */
static int core_quantity(lua_State *lua) {
    struct value value;
    struct error error;
    if (!parse_quantity(check_span(lua, 1), &value, &error)) {
        lua_pushnil(lua);
        lua_pushstring(lua, error.message);
        return 2;
    }
    push_word(lua, &(struct expr){.type = value.type}, value.word, 0);
    lua_pushstring(lua, value.unit);
    return 2;
}

static int free_store(lua_State *lua) {
    store_free(lua_touserdata(lua, 1));
    return 0;
}

/* Makes the column's type fit `value`, and `value` fit the column. `words` are its earlier rows. */
static void fit(lua_State *lua, struct data_column *column, struct value *value, int64_t *words,
                size_t row) {
    if (value->type == TYPE_NIL || value->type == column->type) return;
    if (column->type == TYPE_FLOAT && value->type == TYPE_INTEGER) {
        value->word = float_value((double)value->word);
        return;
    }
    if (column->type != TYPE_NIL && !(column->type == TYPE_INTEGER && value->type == TYPE_FLOAT))
        fail(lua, "proflua.table: row %zu has a %s in column '%s', and earlier rows %s values",
             row + 1, type_name(value->type), column->name, type_name(column->type));
    for (size_t i = 0; column->type == TYPE_INTEGER && i < row; i++)
        if (words[i] != NIL) words[i] = float_value((double)words[i]);
    column->type = value->type;
}

static const char *check_constant(lua_State *lua, int index) {
    return string_text(check_string_word(lua, index)).bytes;
}

/* Takes a list of rows, a list of the columns' names, and their units by name. */
static int core_table(lua_State *lua) {
    size_t width = lua_rawlen(lua, 2);
    if (width > MAX_COLUMNS)
        fail(lua, "proflua.table: a table can have at most %d columns", MAX_COLUMNS);
    struct data_column *columns = push_scratch(lua, width, sizeof *columns);
    int64_t *cells = push_scratch(lua, width, sizeof *cells);
    struct store *rows = new_handle(lua, sizeof *rows, STORE_TYPE);
    if (!store_open(rows, width)) fail(lua, "out of memory");
    for (size_t i = 0; i < width; i++) {
        lua_rawgeti(lua, 2, (lua_Integer)i + 1);
        columns[i].name = check_constant(lua, -1);
        if (lua_gettable(lua, 3) != LUA_TNIL) columns[i].unit = check_constant(lua, -1);
        lua_pop(lua, 1);
    }
    for (size_t row = 0, count = lua_rawlen(lua, 1); row < count; row++) {
        lua_rawgeti(lua, 1, (lua_Integer)row + 1);
        luaL_checktype(lua, -1, LUA_TTABLE);
        for (size_t i = 0; i < width; i++) {
            lua_rawgeti(lua, 2, (lua_Integer)i + 1);
            lua_rawget(lua, -2);
            struct value value = check_value(lua, -1, "proflua.table");
            fit(lua, &columns[i], &value, store_column(rows, i), row);
            cells[i] = value.word;
            lua_pop(lua, 1);
        }
        if (!store_append_row(rows, cells)) fail(lua, "out of memory");
        lua_pop(lua, 1);
    }
    int kibibytes = (int)min_size(rows->rows * width / 128, 1 << 30);
    struct error error;
    struct table **handle = push_table_handle(lua);
    check(lua, (*handle = table_of_data(rows, columns, &error)), "proflua.table", &error);
    if (kibibytes) lua_gc(lua, LUA_GCSTEP, kibibytes);
    return 1;
}

static int core_function_names(lua_State *lua) {
    const char *(*const lists[])(size_t) = {expr_function_name, aggregate_name};
    lua_newtable(lua);
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; lists[list](i); i++) {
            lua_pushstring(lua, lists[list](i));
            lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
        }
    return 1;
}

void bind_values(lua_State *lua) {
    define_type(lua, PATH_TYPE,
                (const luaL_Reg[]){{"__tostring", path_to_string},
                                   {"__concat", path_concatenate},
                                   {"__eq", path_equals},
                                   {NULL, NULL}});
    define_type(lua, STORE_TYPE, (const luaL_Reg[]){{"__gc", free_store}, {NULL, NULL}});
    luaL_setfuncs(lua,
                  (const luaL_Reg[]){{"quantity", core_quantity},
                                     {"table", core_table},
                                     {"function_names", core_function_names},
                                     {NULL, NULL}},
                  0);
}
