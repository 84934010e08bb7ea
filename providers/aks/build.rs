//! Exists only so that the `syn` build dependency in Cargo.toml takes effect.

fn main() {}
