//! The properties of the parsers, on seeded input. `fuzz/` searches for input that breaks the
//! same functions.

mod properties;

/// Checks a property on random bytes, most of which stand for pieces of its syntax.
fn holds(property: fn(&[u8]) -> bool, cases: usize) {
    let mut random = fastrand::Rng::with_seed(9);
    let mut accepted = 0;
    for _ in 0..cases {
        let length = random.usize(..24);
        let mut byte = || if random.u8(..8) == 0 { random.u8(..) } else { random.u8(128..) };
        let input: Vec<_> = (0..length).map(|_| byte()).collect();
        let outcome = std::panic::catch_unwind(|| property(&input));
        accepted += usize::from(outcome.unwrap_or_else(|_| panic!("it fails on {input:?}")));
    }
    assert!(accepted > cases / 50, "only {accepted} of {cases} inputs got past the parser");
}

#[test]
fn references_resolve_and_escaped_text_stays_text() {
    holds(properties::references::check, 500);
}

#[test]
fn paths_read_back() {
    holds(properties::paths::check, 3000);
}

#[test]
fn ids_come_apart_as_they_were_put_together() {
    holds(properties::ids::check, 3000);
}

#[test]
fn state_reads_back_and_a_torn_journal_gives_a_prefix() {
    holds(properties::state::check, 500);
}

#[test]
fn any_stack_loads_alike_however_it_is_saved() {
    holds(properties::stacks::check, 500);
}

#[test]
fn an_edit_leaves_the_rest_of_the_file_alone() {
    holds(properties::edits::check, 500);
}

#[test]
fn an_expression_of_a_secret_is_secret_and_the_same() {
    holds(properties::expressions::check, 1500);
}
