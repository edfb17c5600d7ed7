// A Rust program that takes a stack through the client's plain functions.
use std::os::raw::c_char;

extern "C" {
    fn prof_error(channel: *const c_char, text: *const c_char);
}

struct Ship(u32);

impl Ship {
    #[inline(always)]
    fn fire(&self) {
        unsafe { prof_error(b"test\0".as_ptr().cast(), b"here\0".as_ptr().cast()) }; // @fire
        std::hint::black_box(self.0);
    }
}

#[inline(never)]
fn update(ship: &Ship) {
    ship.fire(); // @update
}

fn main() {
    update(std::hint::black_box(&Ship(1)));
    std::hint::black_box(0);
}
