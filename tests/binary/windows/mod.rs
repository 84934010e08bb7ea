//! What only Windows has.

mod children;
mod console;
mod files;
mod hints;
mod paths;
