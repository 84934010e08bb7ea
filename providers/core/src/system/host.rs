//! Facts about this machine that the standard library does not give.

pub use platform::name;
pub(crate) use platform::seconds_up;

/// Tells this machine from another that shares its home directory.
///
/// Clones of one image share a name or a machine id, but never a boot id.
pub fn fingerprint() -> String {
    let boot_id = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    format!("{} {}", name(), boot_id.trim())
}

#[cfg(unix)]
mod platform {
    use rustix::time::{ClockId, clock_gettime};

    pub fn name() -> String {
        let system = rustix::system::uname();
        system.nodename().to_string_lossy().into_owned()
    }

    pub(crate) fn seconds_up() -> u64 {
        // On each system, the clock that keeps counting while the machine sleeps.
        #[cfg(target_os = "linux")]
        let clock = ClockId::Boottime;
        #[cfg(not(target_os = "linux"))]
        let clock = ClockId::Monotonic;
        clock_gettime(clock).tv_sec.unsigned_abs()
    }
}

#[cfg(windows)]
mod platform {
    use sysinfo::System;

    pub fn name() -> String {
        System::host_name().unwrap_or_default()
    }

    pub(crate) fn seconds_up() -> u64 {
        System::uptime().unwrap_or_default()
    }
}
