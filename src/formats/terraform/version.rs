//! Version constraints, like `~> 2.17` or `>= 2.0, < 3`.

/// Whether a constraint allows only versions before `major.minor`.
pub(crate) fn allows_only_before(constraint: &str, [major, minor]: [u64; 2]) -> bool {
    constraint.split(',').any(|part| {
        let version = part.trim_start_matches(|c| " =<>~!v".contains(c));
        let operator = part.trim_end_matches(version).trim_matches([' ', 'v']);
        let numbers = version
            .split(['.', '-', ' '])
            .map_while(|it| it.parse().ok());
        let numbers: Vec<u64> = numbers.collect();
        let at = |index| numbers.get(index).copied().unwrap_or(0);
        let (version, limit) = ([at(0), at(1), at(2)], [major, minor, 0]);
        match (operator, numbers.len()) {
            (_, 0) => false,
            ("<", _) => version <= limit,
            ("" | "=" | "<=", _) | ("~>", 3..) => version < limit,
            ("~>", _) => at(0) < major,
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_upper_bound_rules_a_version_out() {
        for old in [
            "~> 2.17",
            "~>2.17.0",
            "2.17.0",
            "= 2.9",
            ">= 2.0, < 3",
            "<= 2.17.0",
            "~> 2",
        ] {
            assert!(allows_only_before(old, [3, 0]), "{old}");
        }
        for open in [
            ">= 2.17", "~> 3.0", "3.0.0", "< 3.1", "<= 3.0.0", "!= 2.1", "", "latest",
        ] {
            assert!(!allows_only_before(open, [3, 0]), "{open}");
        }
        assert!(allows_only_before("~> 2.5.1", [2, 6]));
        assert!(!allows_only_before("~> 2.5", [2, 6]));
    }
}
