/* Loads each plug-in that it is given, runs it inside a zone, and unloads it at once. */
#include <proflua.h>

#include <dlfcn.h>
#include <stdio.h>

static void call_back(void) {
    PROF_ZONE("callback");
}

int main(int count, char **paths) {
    PROF_ZONE("host");
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(paths[i], RTLD_NOW);
        void (*run)(void (*)(void)) = plugin ? dlsym(plugin, "run_plugin") : NULL;
        if (!run) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        run(call_back);
        dlclose(plugin);
    }
    return 0;
}
