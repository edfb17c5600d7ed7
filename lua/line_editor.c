/* Reads the REPL's lines with libedit: editing, history and completion. */
#include "lua/binding.h"

#include <errno.h>
#include <histedit.h>

#define EDITOR_TYPE "proflua.editor"
enum { HISTORY_LINES = 1000 };

struct editor {
    EditLine *line;
    History *history;
    lua_State *lua; /* while reading: the completer is at index 3 */
    const char *prompt;
};

static struct editor *editor_of(EditLine *line) {
    void *editor;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *give_prompt(EditLine *line) {
    return editor_of(line)->prompt;
}

/* The completer takes the line up to the cursor. It gives text to insert, and text to show. */
static int call_completer(lua_State *lua) {
    const LineInfo *info = lua_touserdata(lua, 2);
    lua_pop(lua, 1);
    lua_pushlstring(lua, info->buffer, (size_t)(info->cursor - info->buffer));
    lua_call(lua, 1, 2);
    return 2;
}

static unsigned char complete(EditLine *line, int key) {
    (void)key;
    lua_State *lua = editor_of(line)->lua;
    int top = lua_gettop(lua);
    lua_pushcfunction(lua, call_completer);
    lua_pushvalue(lua, 3);
    lua_pushlightuserdata(lua, (void *)el_line(line));
    unsigned char result = CC_ERROR;
    if (lua_pcall(lua, 2, 2, 0) == LUA_OK) {
        if (lua_type(lua, -2) == LUA_TSTRING && !el_insertstr(line, lua_tostring(lua, -2)))
            result = CC_REFRESH;
        if (lua_type(lua, -1) == LUA_TSTRING) {
            printf("\n%s\n", lua_tostring(lua, -1));
            result = CC_REDISPLAY;
        }
    }
    lua_settop(lua, top);
    return result;
}

/* Takes the path of the history's file, or nil. */
static int open_editor(lua_State *lua) {
    const char *path = luaL_optstring(lua, 1, NULL);
    struct editor *editor = new_handle(lua, sizeof *editor, EDITOR_TYPE);
    editor->line = el_init("proflua", stdin, stdout, stderr);
    editor->history = history_init();
    if (!editor->line || !editor->history) fail(lua, "out of memory");
    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    if (path) history(editor->history, &event, H_LOAD, path);
    el_set(editor->line, EL_CLIENTDATA, editor);
    el_set(editor->line, EL_EDITOR, "emacs");
    el_set(editor->line, EL_SIGNAL, 1);
    el_set(editor->line, EL_PROMPT, give_prompt);
    el_set(editor->line, EL_HIST, history, editor->history);
    /* el_set would make wide copies of these strings, and never free them. */
    el_wset(editor->line, EL_ADDFN, L"complete", L"Complete a name", complete);
    static const char *const keys[][2] = {{"^I", "complete"},
                                          {"^R", "em-inc-search-prev"},
                                          {"^W", "ed-delete-prev-word"},
                                          {"\\e[3~", "ed-delete-next-char"},
                                          {"\\e[1;5C", "em-next-word"},
                                          {"\\e[1;5D", "ed-prev-word"},
                                          {"\\e[1~", "ed-move-to-beg"},
                                          {"\\e[4~", "ed-move-to-end"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        el_set(editor->line, EL_BIND, keys[i][0], keys[i][1], NULL);
    el_source(editor->line, NULL);
    return 1;
}

/* Takes the editor, a prompt and the completer. Gives a line; false after Ctrl-C; nil at the end.
 */
static int read_line(lua_State *lua) {
    struct editor *editor = luaL_checkudata(lua, 1, EDITOR_TYPE);
    editor->prompt = luaL_checkstring(lua, 2);
    editor->lua = lua;
    int count;
    fflush(stdout);
    const char *text = el_gets(editor->line, &count);
    size_t length = text ? strlen(text) : 0;
    if (text)
        lua_pushlstring(lua, text, length - (length && text[length - 1] == '\n'));
    else if (count < 0 && errno == EINTR)
        lua_pushboolean(lua, false);
    else
        lua_pushnil(lua);
    return 1;
}

/* Takes the editor, a line, and the path of the history's file or nil. */
static int remember_line(lua_State *lua) {
    struct editor *editor = luaL_checkudata(lua, 1, EDITOR_TYPE);
    HistEvent event;
    history(editor->history, &event, H_ENTER, luaL_checkstring(lua, 2));
    if (lua_isstring(lua, 3)) history(editor->history, &event, H_SAVE, lua_tostring(lua, 3));
    return 0;
}

static int close_editor(lua_State *lua) {
    struct editor *editor = lua_touserdata(lua, 1);
    if (editor->line) el_end(editor->line);
    if (editor->history) history_end(editor->history);
    *editor = (struct editor){0};
    return 0;
}

void bind_line_editor(lua_State *lua) {
    define_type(lua, EDITOR_TYPE, (const luaL_Reg[]){{"__gc", close_editor}, {NULL, NULL}});
    luaL_setfuncs(lua,
                  (const luaL_Reg[]){{"open_editor", open_editor},
                                     {"read_line", read_line},
                                     {"remember_line", remember_line},
                                     {NULL, NULL}},
                  0);
}
