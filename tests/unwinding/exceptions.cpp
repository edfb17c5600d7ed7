// Built with -finstrument-functions. clang calls no hook for a function that an exception leaves.
#include <proflua.h>

extern "C" {
void thrower() {
    throw 1;
}

void middle() {
    PROF_ZONE("scope");
    thrower();
}

void leaf() {}
}

int main() {
    for (int i = 0; i < 2; i++) {
        try {
            middle();
        } catch (int) {
            leaf();
        }
    }
}
