/* Lua functions in `where` and `with`. The row that they get reads a column only when asked. */
#include "lua/binding.h"

#include "analysis/verbs/verbs.h"

#define ROW_TYPE "proflua.row"

/* The user value of a row maps its columns' names to their places. */
struct row {
    const struct call *call; /* NULL once the function has returned */
    const struct table *table;
    size_t index;
};

static int index_row(lua_State *lua) {
    const struct row *row = lua_touserdata(lua, 1);
    if (!row->call)
        fail(lua, "this row lasts only while its function runs: copy the columns that you need");
    lua_getiuservalue(lua, 1, 1);
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, -2) == LUA_TNIL) {
        struct error error;
        if (lua_type(lua, 2) != LUA_TSTRING)
            fail(lua, "a row's columns go by name, as in row.start");
        column_find(row->table->columns, row->table->column_count, check_span(lua, 2), &error);
        fail(lua, "%s", error.message);
    }
    size_t column = (size_t)lua_tointeger(lua, -1);
    const int64_t *words = call_argument(row->call, column);
    if (!words) fail(lua, "%s", row->call->error->message);
    push_word(lua, row->table->columns[column].expr, words[row->index], 0);
    return 1;
}

static int close_row(lua_State *lua) {
    ((struct row *)lua_touserdata(lua, 1))->call = NULL;
    return 0;
}

static int64_t take_result(lua_State *lua, const struct callback *callback, enum type type) {
    if (callback->is_filter) return lua_toboolean(lua, -1);
    struct value value = check_value(lua, -1, "with");
    if (callback->is_probe) return value.type;
    if (value.type == TYPE_INTEGER && type == TYPE_FLOAT) return float_value((double)value.word);
    if (value.type != type && value.type != TYPE_NIL)
        fail(lua, "the function gave a %s value for a column of %s values", type_name(value.type),
             type_name(type));
    return value.word;
}

static int call_for_batch(lua_State *lua) {
    const struct callback *callback = lua_touserdata(lua, 1);
    const struct call *call = lua_touserdata(lua, 2);
    struct row *row = new_handle(lua, sizeof *row, ROW_TYPE);
    *row = (struct row){call, callback->input, 0};
    lua_toclose(lua, 3);
    lua_createtable(lua, 0, (int)row->table->column_count);
    for (size_t i = 0; i < row->table->column_count; i++) {
        lua_pushinteger(lua, (lua_Integer)i);
        lua_setfield(lua, -2, row->table->columns[i].name);
    }
    lua_setiuservalue(lua, 3, 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, callback->reference);
    for (; row->index < call->count; row->index++) {
        lua_pushvalue(lua, 4);
        lua_pushvalue(lua, 3);
        lua_call(lua, 1, 1);
        call->out[row->index] = take_result(lua, callback, call->expr->type);
        lua_pop(lua, 1);
    }
    return 0;
}

/* The engine carries an error as text. */
static int describe_error(lua_State *lua) {
    if (lua_isstring(lua, 1) || luaL_getmetafield(lua, 1, "__tostring") != LUA_TNIL)
        luaL_tolstring(lua, 1, NULL);
    else
        lua_pushfstring(lua, "the function raised a %s as its error", luaL_typename(lua, 1));
    return 1;
}

static bool apply(const struct callback *callback, const struct call *call) {
    lua_State *lua = callback->context;
    if (!lua_checkstack(lua, 4)) return FAIL_MEMORY(call->error);
    int top = lua_gettop(lua);
    lua_pushcfunction(lua, describe_error);
    lua_pushcfunction(lua, call_for_batch);
    lua_pushlightuserdata(lua, (void *)callback);
    lua_pushlightuserdata(lua, (void *)call);
    bool done = lua_pcall(lua, 2, 0, top + 1) == LUA_OK;
    if (!done) {
        /* Each query on the way out puts its line in front, so the cause is at the end. */
        size_t length = 0, room = sizeof call->error->message - sizeof "...";
        const char *text = lua_tolstring(lua, -1, &length);
        size_t cut = length > room ? length - room : 0;
        error_format(call->error, "%s%s", cut ? "..." : "", text + cut);
    }
    lua_settop(lua, top);
    return done;
}

static void release(const struct callback *callback) {
    luaL_unref(callback->context, LUA_REGISTRYINDEX, callback->reference);
}

/* Takes a table and a function. For `with`, also the column's name, its type and its unit. With the
 * type "probe", the column tells the type of each row's result, as an enum type. */
static int attach_function(lua_State *lua) {
    static const char *const types[] = {"nil",    "boolean", "integer", "float",
                                        "string", "path",    "probe",   NULL};
    struct table *table = check_table(lua, 1);
    const char *names[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++)
        if (!lua_isnoneornil(lua, 3 + 2 * i) &&
            !(names[i] = string_constant(check_span(lua, 3 + 2 * i))))
            fail(lua, "out of memory");
    int type = luaL_checkoption(lua, 4, "boolean", types);
    bool is_probe = type > TYPE_PATH;
    struct table **handle = push_table_handle(lua);
    /* Not this thread, which may be a coroutine that ends before the query runs. */
    lua_rawgeti(lua, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    struct callback callback = {apply, release,   table,   lua_tothread(lua, -1),
                                0,     !names[0], is_probe};
    lua_pop(lua, 1);
    lua_pushvalue(lua, 2);
    callback.reference = luaL_ref(lua, LUA_REGISTRYINDEX);
    struct error error;
    *handle = verb_callback(table, names[0], is_probe ? TYPE_INTEGER : (enum type)type, names[1],
                            &callback, &error);
    check(lua, *handle, names[0] ? "with" : "where", &error);
    return 1;
}

void bind_closures(lua_State *lua) {
    define_type(lua, ROW_TYPE,
                (const luaL_Reg[]){{"__index", index_row}, {"__close", close_row}, {NULL, NULL}});
    luaL_setfuncs(lua, (const luaL_Reg[]){{"attach_function", attach_function}, {NULL, NULL}}, 0);
}
