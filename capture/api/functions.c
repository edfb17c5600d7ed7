/* The hooks that -finstrument-functions calls. They are weak, so that a program's own win. */
#include "capture/functions.h"
#include "capture/api/api.h"

#define HOOK __attribute__((weak, visibility("default"), no_instrument_function))

HOOK void __cyg_profile_func_enter(void *function, void *caller);
HOOK void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller) {
    (void)caller;
    CALL(active_client, enter_function(&(struct function_hook){function, unwind_here()}));
}

void __cyg_profile_func_exit(void *function, void *caller) {
    (void)caller;
    CALL(active_client, leave_function(&(struct function_hook){function, unwind_here()}));
}
