// Functions with every kind of C++ name. The stack is taken within operator new, by an event that
// has no place of its own.
#include <proflua.h>

#include <cstdlib>
#include <string>
#include <vector>

#define INLINED inline __attribute__((always_inline))
#define APART __attribute__((noinline))

static volatile int calls;

APART void *operator new(std::size_t size) {
    prof_io(prof_io_begin(), static_cast<prof_io_kind>(PROF_IO_READ | PROF_WITH_STACK_), "new",
            size);
    calls++;
    return std::malloc(size);
}

APART void operator delete(void *block) noexcept {
    std::free(block);
}

APART void operator delete(void *block, std::size_t) noexcept {
    std::free(block);
}

namespace game {
namespace {
struct Local {
    INLINED void grow(std::vector<int> &numbers) {
        numbers.push_back(calls + 1); // @grow
    }
};
} // namespace

template <typename Item> struct Pool {
    INLINED void fill(std::vector<Item> &items) {
        Local().grow(items);
        calls++;
    }
};

APART std::string describe(std::vector<int> &numbers, double) {
    Pool<int>().fill(numbers);
    return "";
}
} // namespace game

int main() {
    std::vector<int> numbers;
    return static_cast<int>(game::describe(numbers, calls).size());
}
