//! A field's path, step by step.

#[derive(Clone, PartialEq)]
pub(super) enum Step {
    Member(String),
    /// `[*]`.
    Each,
}

pub(super) fn steps(path: &str) -> Vec<Step> {
    let one = |segment: &str| {
        let name = segment.trim_end_matches("[*]");
        [Step::Member(name.to_lowercase())]
            .into_iter()
            .chain(std::iter::repeat_n(Step::Each, (segment.len() - name.len()) / 3))
    };
    path.split('.').flat_map(one).collect()
}
