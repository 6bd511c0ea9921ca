//! Holds back Ctrl-C, SIGTERM and SIGHUP, so that the run can tidy up before it ends by them.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering};

static PENDING: AtomicI32 = AtomicI32::new(0);

extern "C" fn note(signal: c_int) {
    PENDING.store(signal, Ordering::SeqCst);
}

pub fn hold_back() {
    #[cfg(unix)]
    let signals = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
    #[cfg(not(unix))]
    let signals = [libc::SIGINT, libc::SIGTERM];
    for signal in signals {
        // SAFETY: The handler only stores to an atomic.
        unsafe {
            // A shell starts a background job with Ctrl-C ignored, and that must stay so. The usual
            // crates for signals would replace that setting.
            if libc::signal(signal, note as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

/// For a Ctrl-C that was meant for a recorded command.
pub fn forget_ctrl_c() {
    let _ = PENDING.compare_exchange(libc::SIGINT, 0, Ordering::SeqCst, Ordering::SeqCst);
}

pub struct Interrupt(c_int);

pub fn pending() -> Option<Interrupt> {
    Some(PENDING.load(Ordering::SeqCst)).filter(|&signal| signal != 0).map(Interrupt)
}

impl Interrupt {
    /// A shell stops its script only if the command died of the signal itself.
    pub fn end_process(self) -> ! {
        // On Windows, `raise` would exit with 3, which stands for a regression.
        if cfg!(unix) {
            // SAFETY: Neither call touches this program's memory.
            unsafe {
                libc::signal(self.0, libc::SIG_DFL);
                libc::raise(self.0);
            }
        }
        std::process::exit(128 + self.0)
    }
}
