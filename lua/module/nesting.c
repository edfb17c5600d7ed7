/* Arrays come straight from the state's allocator, which neither raises errors nor runs finalizers.
 * A finalizer may mark zones itself, so nothing is remembered across what can run one. */
#include "lua/module/nesting.h"

#include <lauxlib.h>
#include <limits.h>

/* Names and not addresses, so that a linked and a loaded copy of the module share them. */
#define NESTING "proflua.nesting.1"
#define OWNERS "proflua.owners.1" /* by coroutine, weakly */
#define OWNER_TYPE "proflua.owner.1"
#define SCOPE_TYPE "proflua.scope.1"

static bool resize(lua_State *L, struct zones *zones, int capacity) {
    void *context;
    lua_Alloc allocate = lua_getallocf(L, &context);
    struct zone *items = allocate(context, zones->items, (size_t)zones->capacity * sizeof *items,
                                  (size_t)capacity * sizeof *items);
    if (capacity && !items) return false;
    *zones = (struct zones){items, capacity ? zones->count : 0, capacity};
    return true;
}

static bool reserve(lua_State *L, struct zones *zones, int count) {
    return count <= zones->capacity || (count < INT_MAX / 4 && resize(L, zones, count * 2));
}

struct nesting *nesting_find(lua_State *L) {
    if (!lua_checkstack(L, 1)) return NULL;
    lua_getfield(L, LUA_REGISTRYINDEX, NESTING);
    struct nesting *nesting = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return nesting;
}

/* NULL for a coroutine that never began a zone. */
static struct owner *find_owner(lua_State *L, struct nesting *nesting) {
    if (L == nesting->main.thread) return &nesting->main;
    if (!lua_checkstack(L, 2)) return NULL;
    lua_getfield(L, LUA_REGISTRYINDEX, OWNERS);
    lua_pushthread(L);
    lua_rawget(L, -2);
    struct owner *owner = lua_touserdata(L, -1);
    lua_pop(L, 2);
    return owner;
}

/* It refers to its coroutine, which so stays valid until the owner's finalizer has run. */
static struct owner *make_owner(lua_State *L, struct nesting *nesting) {
    struct owner *owner = find_owner(L, nesting);
    if (owner) return owner;
    lua_getfield(L, LUA_REGISTRYINDEX, OWNERS);
    lua_pushthread(L);
    owner = lua_newuserdatauv(L, sizeof *owner, 1);
    *owner = (struct owner){.thread = L};
    lua_pushthread(L);
    lua_setiuservalue(L, -2, 1);
    luaL_setmetatable(L, OWNER_TYPE);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    return owner;
}

static int collect_owner(lua_State *L) {
    struct nesting *nesting = lua_touserdata(L, lua_upvalueindex(1));
    struct owner *owner = luaL_checkudata(L, 1, OWNER_TYPE);
    for (int i = 0; i < nesting->open.count; i++)
        if (nesting->open.items[i].owner == owner) nesting->open.items[i].owner = NULL;
    resize(L, &owner->parked, 0);
    if (find_owner(owner->thread, nesting) != owner) return 0;
    lua_getfield(L, LUA_REGISTRYINDEX, OWNERS); /* another finalizer may revive the coroutine */
    lua_getiuservalue(L, 1, 1);
    lua_pushnil(L);
    lua_rawset(L, -3);
    return 0;
}

static void open_zone(struct nesting *nesting, struct zone zone) {
    nesting->open.items[nesting->open.count++] = zone;
    if (zone.site) prof_enter_(zone.site);
}

void nesting_end(struct nesting *nesting, const struct zone *zone) {
    while (nesting->open.count > zone - nesting->open.items)
        if (nesting->open.items[--nesting->open.count].site) PROF_END();
}

static struct zone *top_zone(const struct nesting *nesting) {
    return nesting->open.count ? &nesting->open.items[nesting->open.count - 1] : NULL;
}

static bool is_of(const struct zone *zone, const lua_State *L) {
    return zone && zone->owner && zone->owner->thread == L;
}

struct zone *nesting_innermost(lua_State *L, const struct nesting *nesting) {
    for (int i = nesting->open.count; i--;)
        if (is_of(&nesting->open.items[i], L)) return &nesting->open.items[i];
    return NULL;
}

static bool has_stopped(const struct owner *owner, const struct nesting *nesting) {
    lua_Debug frame;
    if (owner == &nesting->main) return false;
    return !owner || lua_status(owner->thread) != LUA_OK || !lua_getstack(owner->thread, 0, &frame);
}

void nesting_rest(struct nesting *nesting) {
    for (struct zone *zone; (zone = top_zone(nesting)) && has_stopped(zone->owner, nesting);) {
        if (zone->owner) {
            struct zones *parked = &zone->owner->parked;
            parked->items[zone->level - 1] = *zone;
            if (parked->count < zone->level) parked->count = zone->level;
        }
        nesting_end(nesting, zone);
    }
}

static void restore(struct owner *owner, struct nesting *nesting) {
    struct zones *parked = &owner->parked;
    /* Some may still be open, under zones that another coroutine left behind. */
    const struct zone *open = parked->count ? nesting_innermost(owner->thread, nesting) : NULL;
    int first = open ? open->level : 0;
    if (!nesting->is_closed &&
        reserve(owner->thread, &nesting->open, nesting->open.count + parked->count))
        for (int i = first; i < parked->count; i++) open_zone(nesting, parked->items[i]);
    parked->count = 0;
}

void nesting_settle(lua_State *L, struct nesting *nesting) {
    if (is_of(top_zone(nesting), L)) return;
    nesting_rest(nesting);
    struct owner *owner = find_owner(L, nesting);
    if (owner && owner->parked.count) restore(owner, nesting);
}

void nesting_wake(lua_State *coroutine, struct nesting *nesting) {
    nesting_rest(nesting);
    struct owner *owner = find_owner(coroutine, nesting);
    if (owner && lua_status(coroutine) == LUA_YIELD) restore(owner, nesting);
    if (owner) owner->parked.count = 0; /* it starts afresh, or is dead */
}

/* Returns the level that L's next zone will have, for which there is then room. */
static int prepare(lua_State *L, struct nesting *nesting, struct owner **owner) {
    const struct zone *top = top_zone(nesting);
    *owner = is_of(top, L) ? top->owner : make_owner(L, nesting);
    nesting_settle(L, nesting);
    const struct zone *outer = nesting_innermost(L, nesting);
    int level = outer ? outer->level + 1 : 1;
    if (!reserve(L, &nesting->open, nesting->open.count + 1) ||
        (*owner != &nesting->main && !reserve(L, &(*owner)->parked, level)))
        luaL_error(L, "not enough memory for a zone");
    return level;
}

void nesting_begin(lua_State *L, struct nesting *nesting, struct prof_site_ *site) {
    if (nesting->is_closed) return;
    struct owner *owner;
    int level = prepare(L, nesting, &owner);
    open_zone(nesting, (struct zone){site, owner, ++nesting->last_serial, level, false});
}

/* A scope is just a level, so one value serves every zone at that level and none is garbage. */
void nesting_begin_scope(lua_State *L, int index, struct prof_site_ *site) {
    struct nesting *nesting = lua_touserdata(L, index);
    if (nesting->is_closed) {
        lua_pushnil(L);
        return;
    }
    lua_getiuservalue(L, index, 1);
    struct owner *owner;
    int level = prepare(L, nesting, &owner);
    while (lua_rawgeti(L, -1, level) == LUA_TNIL) {
        lua_pop(L, 1);
        *(int *)lua_newuserdatauv(L, sizeof level, 0) = level;
        luaL_setmetatable(L, SCOPE_TYPE);
        lua_rawseti(L, -2, level);
        level = prepare(L, nesting, &owner);
    }
    open_zone(nesting, (struct zone){site, owner, ++nesting->last_serial, level, true});
}

static int close_scope(lua_State *L) {
    struct nesting *nesting = lua_touserdata(L, lua_upvalueindex(1));
    const int *level = luaL_checkudata(L, 1, SCOPE_TYPE);
    if (!is_of(top_zone(nesting), L)) {
        /* Under coroutine.close its zones are parked, and need not begin again just to end. */
        nesting_rest(nesting);
        struct owner *owner = find_owner(L, nesting);
        if (owner && owner->parked.count >= *level) owner->parked.count = *level - 1;
    }
    for (struct zone *zone; (zone = nesting_innermost(L, nesting)) && zone->level >= *level;)
        nesting_end(nesting, zone);
    return 0;
}

void nesting_unwind(lua_State *L, struct nesting *nesting, uintptr_t serial) {
    nesting_settle(L, nesting);
    for (struct zone *zone; (zone = nesting_innermost(L, nesting)) && zone->serial > serial;)
        nesting_end(nesting, zone);
}

static int collect_nesting(lua_State *L) {
    struct nesting *nesting = lua_touserdata(L, lua_upvalueindex(1));
    if (nesting->open.count) nesting_end(nesting, nesting->open.items);
    resize(L, &nesting->open, 0);
    nesting->is_closed = true;
    return 0;
}

/* For the table on top of the stack, which has the nesting under it. */
static void set_event(lua_State *L, const char *event, lua_CFunction function) {
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, function, 1);
    lua_setfield(L, -2, event);
}

bool nesting_push(lua_State *L) {
    if (lua_getfield(L, LUA_REGISTRYINDEX, NESTING) != LUA_TNIL) return false;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, OWNERS);

    struct nesting *nesting = lua_newuserdatauv(L, sizeof *nesting, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    *nesting = (struct nesting){.main.thread = lua_tothread(L, -1)};
    lua_pop(L, 1);
    lua_newtable(L); /* the scopes, by level */
    lua_setiuservalue(L, -2, 1);
    lua_newtable(L);
    set_event(L, "__gc", collect_nesting);
    lua_setmetatable(L, -2);

    luaL_newmetatable(L, OWNER_TYPE);
    set_event(L, "__gc", collect_owner);
    lua_pop(L, 1);
    luaL_newmetatable(L, SCOPE_TYPE);
    set_event(L, "__close", close_scope);
    lua_pop(L, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, NESTING);
    return true;
}
