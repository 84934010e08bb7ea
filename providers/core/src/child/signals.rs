//! Delays SIGTERM and SIGHUP until a child is killed or a lock file is removed.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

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
        let _ = flag::register_conditional_default(signal, Arc::clone(&self.is_idle));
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
