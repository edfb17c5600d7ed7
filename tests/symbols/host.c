/* Loads, runs and unloads each plug-in that is named. A message gives the address that it had. */
#include <proflua.h>

#include <dlfcn.h>

static void *entry;

static void report(void) {
    PROF_ERROR("test", "%p", entry);
}

int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(paths[i], RTLD_NOW);
        if (!plugin || !(entry = dlsym(plugin, "run"))) return 1;
        ((void (*)(void (*)(void)))entry)(report);
        dlclose(plugin);
    }
    return 0;
}
