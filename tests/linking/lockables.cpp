// The wrapper for C++ mutexes, under each of the standard guards.
#include <proflua/locks.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <shared_mutex>
#include <thread>

namespace {

// It tells when a thread is about to block, so that contention needs no sleep.
std::atomic<int> blockers{0};
struct telling_mutex : std::mutex {
    void lock() {
        if (try_lock()) return;
        blockers++;
        std::mutex::lock();
    }
};

struct throwing_mutex {
    void lock() {
        throw 1;
    }
    void unlock() {}
};

#ifdef PROFLUA_DISABLE
static_assert(sizeof(proflua::lockable<std::mutex>) == sizeof(std::mutex), "nothing is added");
#endif

proflua::lockable<telling_mutex> convoy{"convoy"};
int guarded;

void expect(bool is_true) {
    if (!is_true) std::abort();
}

void waiter() {
    std::lock_guard<decltype(convoy)> guard(convoy); // waits
    guarded++;
}

void holder() {
    std::unique_lock<decltype(convoy)> guard(convoy);
    std::thread thread(waiter);
    while (!blockers) std::this_thread::yield();
    guarded++;
    guard.unlock(); // lets go
    thread.join();
}

void kinds() {
    proflua::lockable<std::recursive_mutex> recursive{"recursive"};
    std::lock_guard<decltype(recursive)> outer(recursive), inner(recursive);

    proflua::lockable<std::timed_mutex> timed{"timed"};
    std::unique_lock<decltype(timed)> held(timed);
    std::thread([&] {
        expect(!timed.try_lock());
        expect(!timed.try_lock_for(std::chrono::milliseconds(1)));
        expect(!timed.try_lock_until(std::chrono::system_clock::now()));
    }).join();

    proflua::lockable<throwing_mutex> throwing{"throwing"};
    try {
        throwing.lock();
        std::abort();
    } catch (int) {
    }

#if __cplusplus >= 201703L
    proflua::lockable<std::shared_timed_mutex> shared{"shared"};
    std::shared_lock reading(shared);
    std::thread([&] {
        expect(std::shared_lock(shared, std::try_to_lock).owns_lock());
        expect(std::shared_lock(shared, std::chrono::seconds(1)).owns_lock());
        expect(std::shared_lock(shared, std::chrono::system_clock::now()).owns_lock());
    }).join();
    proflua::lockable<std::mutex> unnamed;
    proflua::lockable<std::shared_mutex> second{"second"};
    std::scoped_lock both(unnamed, second);
#endif
}

void condition() {
    proflua::lockable<std::mutex> mutex{"condition"};
    std::condition_variable_any changed;
    bool is_ready = false;
    std::unique_lock<decltype(mutex)> guard(mutex);
    std::thread thread([&] {
        std::lock_guard<decltype(mutex)> other(mutex);
        is_ready = true;
        changed.notify_one();
    });
    changed.wait(guard, [&] { return is_ready; });
    guard.unlock();
    thread.join();
}

} // namespace

int main() {
    holder();
    kinds();
    condition();
    return guarded - 2;
}
