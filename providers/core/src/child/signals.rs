//! Delays SIGTERM and SIGHUP until a child is killed or a lock file is removed.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// How Ctrl-C ends a process on Windows. Raising the signal again would give exit code 3, which here
/// means that no credentials were found.
const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

#[derive(Default)]
struct State {
    holders: Mutex<usize>,
    is_idle: Arc<AtomicBool>,
    /// The signal that came while a child ran, or zero.
    arrived: Arc<AtomicUsize>,
}

static STATE: LazyLock<State> = LazyLock::new(|| {
    let state = State::default();
    state.catch(SIGTERM);
    #[cfg(unix)]
    state.catch(signal_hook::consts::SIGHUP);
    state
});

impl State {
    fn catch(&self, signal: i32) {
        let is_idle = Arc::clone(&self.is_idle);
        let _ = if cfg!(windows) {
            flag::register_conditional_shutdown(signal, STATUS_CONTROL_C_EXIT, is_idle)
        } else {
            flag::register_conditional_default(signal, is_idle)
        };
        let _ = flag::register_usize(
            signal,
            Arc::clone(&self.arrived),
            signal.unsigned_abs() as usize,
        );
    }

    fn count(&self, change: isize) {
        let mut holders = self.holders.lock().unwrap_or_else(PoisonError::into_inner);
        *holders = holders.saturating_add_signed(change);
        self.is_idle.store(*holders == 0, Ordering::SeqCst);
        if let (0, Ok(signal @ 1..)) = (*holders, self.arrived.load(Ordering::SeqCst).try_into()) {
            if cfg!(windows) {
                low_level::exit(STATUS_CONTROL_C_EXIT);
            }
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}

/// Delays the signals while any of these exists. When the last is dropped, a pending signal takes
/// effect.
pub struct Deferred(&'static State);

impl Deferred {
    /// For work that must clean up after itself. Ctrl-C and SIGQUIT are delayed too.
    pub fn all() -> Self {
        Self::begin(true)
    }

    /// A child gets Ctrl-C from the terminal, unless its access is blocked. Then we catch it too.
    pub(super) fn begin(is_terminal_blocked: bool) -> Self {
        static CTRL_C: Once = Once::new();
        STATE.count(1);
        if is_terminal_blocked {
            CTRL_C.call_once(|| {
                STATE.catch(SIGINT);
                #[cfg(unix)]
                STATE.catch(signal_hook::consts::SIGQUIT);
            });
        }
        Self(&STATE)
    }

    pub fn arrived(&self) -> bool {
        self.0.arrived.load(Ordering::SeqCst) != 0
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        self.0.count(-1);
    }
}
