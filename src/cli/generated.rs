//! What is made from the definition of the command line: completions and man pages.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use clap::Command;
use kubecred_core::Result;

use crate::formats::output::cannot_write_in;

/// The full command tree, with every subcommand's flags built.
pub(super) fn definition() -> Command {
    let mut command = super::definition().disable_help_subcommand(true);
    command.build();
    command
}

pub(super) fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), "kubecred", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub(super) fn write_man_pages(folder: &Path) -> Result<()> {
    let written = fs::create_dir_all(folder).and_then(|()| write_page(&definition(), folder));
    written.map_err(|error| cannot_write_in(folder, &error))
}

fn write_page(command: &Command, folder: &Path) -> io::Result<()> {
    let parts = [command.get_about(), command.get_before_help()]
        .into_iter()
        .flatten();
    let description: Vec<_> = parts.map(ToString::to_string).collect();
    let page = clap_mangen::Man::new(command.clone().long_about(description.join("\n\n")))
        .source(concat!("kubecred ", env!("CARGO_PKG_VERSION")));
    page.render(&mut File::create(folder.join(page.get_filename()))?)?;
    (command.get_subcommands()).try_for_each(|command| write_page(command, folder))
}
