/* The verbs that run a query and give Lua values. */
#include "lua/binding.h"

#include "analysis/verbs/verbs.h"

#define CURSOR_TYPE "proflua.cursor"

struct cursor {
    struct stream stream; /* first, so that a cursor is its stream */
    struct table *table;
    const struct store *piece;
    size_t row;
    bool is_running; /* so a function of the query's may be the caller */
};

static void check_idle(lua_State *lua, const struct cursor *cursor) {
    if (cursor->is_running) fail(lua, "a function can't read or close the rows of its own query");
}

static int close_cursor(lua_State *lua) {
    struct cursor *cursor = luaL_checkudata(lua, 1, CURSOR_TYPE);
    check_idle(lua, cursor);
    stream_close(&cursor->stream);
    table_release(cursor->table);
    memset(cursor, 0, sizeof *cursor);
    return 0;
}

struct stream *push_stream(lua_State *lua, struct table *table, const char *verb) {
    struct cursor *cursor = new_handle(lua, sizeof *cursor, CURSOR_TYPE);
    struct error error;
    cursor->table = table_retain(table);
    check(lua, stream_open(&cursor->stream, table, NULL, 0, &error), verb, &error);
    return &cursor->stream;
}

/* Moves to the next row. At the end, frees the stream at once and returns false. */
static bool advance(lua_State *lua, struct cursor *cursor, const char *verb) {
    check_idle(lua, cursor);
    if (cursor->piece && ++cursor->row < cursor->piece->rows) return true;
    if (!cursor->stream.run) return false;
    struct error error;
    cursor->row = 0;
    cursor->is_running = true;
    bool succeeded = stream_next(&cursor->stream, &cursor->piece, &error);
    cursor->is_running = false;
    if (!cursor->piece) stream_close(&cursor->stream);
    check(lua, succeeded, verb, &error);
    return cursor->piece != NULL;
}

/* A row is a plain table, so a nil is a missing key. Its upvalue tells those from typos. */
static int index_row(lua_State *lua) {
    const struct table *table = *(struct table **)lua_touserdata(lua, lua_upvalueindex(1));
    struct error error;
    if (table && lua_type(lua, 2) == LUA_TSTRING && lua_tostring(lua, 2)[0] != '_' &&
        !column_find(table->columns, table->column_count, check_span(lua, 2), &error))
        fail(lua, "%s", error.message);
    return 0;
}

/* The upvalues of the function that gives rows. */
enum { UP_CURSOR = 1, UP_NAMES, UP_METATABLE, UP_PATHS };

static int next_row(lua_State *lua) {
    struct cursor *cursor = lua_touserdata(lua, lua_upvalueindex(UP_CURSOR));
    if (!advance(lua, cursor, "rows")) return 0;
    const struct table *table = cursor->table;
    lua_createtable(lua, 0, (int)table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        int64_t word = store_column(cursor->piece, i)[cursor->row];
        if (word == NIL) continue;
        lua_rawgeti(lua, lua_upvalueindex(UP_NAMES), (lua_Integer)i + 1);
        push_word(lua, table->columns[i].expr, word, lua_upvalueindex(UP_PATHS));
        lua_rawset(lua, -3);
    }
    lua_pushvalue(lua, lua_upvalueindex(UP_METATABLE));
    lua_setmetatable(lua, -2);
    return 1;
}

/* Gives what a `for` takes. Its fourth value frees the stream when the loop is left early. */
static int rows(lua_State *lua) {
    struct table *table = check_table(lua, 1);
    lua_settop(lua, 1);
    push_stream(lua, table, "rows");
    lua_pushvalue(lua, 2);
    lua_createtable(lua, (int)table->column_count, 0);
    for (size_t i = 0; i < table->column_count; i++) {
        lua_pushstring(lua, table->columns[i].name);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_createtable(lua, 0, 2);
    lua_pushvalue(lua, 1);
    lua_pushcclosure(lua, index_row, 1);
    lua_setfield(lua, -2, "__index");
    lua_pushvalue(lua, -2);
    lua_setfield(lua, -2, "columns");
    lua_newtable(lua);
    lua_pushcclosure(lua, next_row, UP_PATHS);
    lua_pushnil(lua);
    lua_pushnil(lua);
    lua_pushvalue(lua, 2);
    return 4;
}

static int collect(lua_State *lua) {
    rows(lua);
    int next = lua_gettop(lua) - 3;
    lua_toclose(lua, -1);
    lua_newtable(lua);
    for (lua_Integer count = 1;; count++) {
        lua_pushvalue(lua, next);
        lua_call(lua, 0, 1);
        if (lua_isnil(lua, -1)) break;
        lua_rawseti(lua, -2, count);
    }
    lua_pop(lua, 1);
    return 1;
}

static int aggregate(lua_State *lua, struct span aggregates, int first_parameter,
                     const char *verb) {
    struct table *table = check_table(lua, 1);
    struct parameters parameters = check_parameters(lua, first_parameter, verb);
    struct table **result = push_table_handle(lua);
    struct error error;
    check(lua, (*result = verb_group(table, span_of(""), aggregates, &parameters, &error)), verb,
          &error);
    struct cursor *cursor = (struct cursor *)push_stream(lua, *result, verb);
    lua_toclose(lua, -1);
    size_t count = advance(lua, cursor, verb) ? (*result)->column_count : 0;
    luaL_checkstack(lua, (int)count + 4, "too many values");
    for (size_t i = 0; i < count; i++)
        push_word(lua, (*result)->columns[i].expr, store_column(cursor->piece, i)[0], 0);
    return (int)count;
}

static int value(lua_State *lua) {
    check_table(lua, 1);
    return aggregate(lua, check_text(lua, 2, "value"), 3, "value");
}

static int count(lua_State *lua) {
    if (lua_gettop(lua) > 1)
        fail(lua, "count takes no arguments: filter first, as in :where(...):count()");
    return aggregate(lua, span_of("count()"), 2, "count");
}

static int copy(lua_State *lua) {
    const struct table *table = check_table(lua, 1);
    struct data_column *columns = push_scratch(lua, table->column_count, sizeof *columns);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        columns[i] = (struct data_column){column->name, column->expr->unit, column->expr->type};
    }
    struct table **result = push_table_handle(lua);
    struct store rows;
    struct error error;
    if (stream_collect(table, NULL, 0, SIZE_MAX, &rows, &error))
        *result = table_of_data(&rows, columns, &error);
    store_free(&rows);
    check(lua, *result, NULL, &error);
    return 1;
}

void bind_rows(lua_State *lua) {
    define_type(
        lua, CURSOR_TYPE,
        (const luaL_Reg[]){{"__gc", close_cursor}, {"__close", close_cursor}, {NULL, NULL}});
    luaL_setfuncs(lua, (const luaL_Reg[]){{"copy", copy}, {NULL, NULL}}, 0);
    add_methods(lua, (const luaL_Reg[]){{"rows", rows},
                                        {"collect", collect},
                                        {"value", value},
                                        {"count", count},
                                        {NULL, NULL}});
}
