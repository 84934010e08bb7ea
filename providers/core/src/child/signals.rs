//! Being told to stop must not leave a child running with nobody to end it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::SIGTERM;
use signal_hook::{flag, low_level};

#[cfg(unix)]
const SIGNALS: [i32; 2] = [SIGTERM, signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: [i32; 1] = [SIGTERM];

/// Whether no child runs, and the signal that came while one did.
static STATE: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
    let (idle, arrived) = (Arc::new(AtomicBool::new(true)), Arc::default());
    for signal in SIGNALS {
        let _ = flag::register_conditional_default(signal, Arc::clone(&idle));
        let _ = flag::register_usize(signal, Arc::clone(&arrived), signal.unsigned_abs() as usize);
    }
    (idle, arrived)
});

/// Holds those signals back while it lives, and then lets one that came take effect.
pub(super) struct Deferred(&'static AtomicUsize);

impl Deferred {
    pub(super) fn begin() -> Self {
        STATE.0.store(false, Ordering::SeqCst);
        Self(&STATE.1)
    }

    pub(super) fn arrived(&self) -> bool {
        self.0.load(Ordering::SeqCst) != 0
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        STATE.0.store(true, Ordering::SeqCst);
        if let Ok(signal @ 1..) = self.0.load(Ordering::SeqCst).try_into() {
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}
