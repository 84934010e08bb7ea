//! The lines of Python that start the AWS CLI, as pip, uv, conda, Debian and Nix write them.

use crate::kubeconfig::program;

const LINES: [&str; 14] = [
    "",
    "' '''",
    "def main():",
    "from awscli.__main__ import main",
    "from awscli.clidriver import main",
    "if __name__ == '__main__':",
    "if os.environ.get('LC_CTYPE', '') == 'UTF-8':",
    "import awscli.clidriver",
    "import os",
    "import re",
    "import sys",
    "os.environ['LC_CTYPE'] = 'en_US.UTF-8'",
    "return awscli.clidriver.main()",
    "sys.exit(main())",
];
/// Lines that tidy the program's name or find its modules, with their strings taken out.
const LINES_WITH_ANY_STRINGS: [&str; 7] = [
    "elif sys.argv[0].endswith():",
    "if sys.argv[0].endswith():",
    "import sys;import site;import functools;sys.argv[0] = ;\
     functools.reduce(lambda k, p: site.addsitedir(p, k), [], site._init_pathinfo());",
    "sys.argv[0] = re.sub(r, , sys.argv[0])",
    "sys.argv[0] = sys.argv[0].removesuffix()",
    "sys.argv[0] = sys.argv[0][:-11]",
    "sys.argv[0] = sys.argv[0][:-4]",
];

/// For a long path, pip starts Python from a line of shell inside a Python string.
pub(super) fn is_started_by_a_shell(lines: &[&str]) -> bool {
    let words = lines
        .get(1)
        .and_then(|it| shlex::split(it.strip_prefix("'''exec' ")?));
    matches!(words.as_deref(), Some([python, script, args])
        if program::name_of(python).starts_with("python") && script == "$0" && args == "$@")
}

/// Checks all but the lines that start Python. The error is the number of an unknown line.
pub(super) fn check(lines: &[&str], starting_lines: usize) -> Result<(), usize> {
    let mut code = lines.iter().zip(1..).skip(starting_lines);
    code.try_for_each(|(line, number)| is_known(line).then_some(()).ok_or(number))
}

fn is_known(line: &str) -> bool {
    let line = line.replace('"', "'");
    // A list of strings counts as one.
    let outside_strings: String = line.replace("','", "").split('\'').step_by(2).collect();
    line.starts_with('#')
        || LINES.contains(&line.as_str())
        || LINES_WITH_ANY_STRINGS.contains(&outside_strings.as_str())
}
