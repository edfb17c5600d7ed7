/* Shows how far a long query is, on standard error if that is a terminal. */
#ifndef LUA_PROGRESS_H
#define LUA_PROGRESS_H

void progress_install(void);

#endif
