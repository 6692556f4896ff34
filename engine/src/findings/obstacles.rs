//! The rule that each obstacle breaks, and the way past it.

use super::{Rule, import_hint, shell_word};
use crate::plan::{Obstacle, Step};

const WAYS_PAST_DRIFT: &str = "pass --refresh to see that and go on, or put it in the stack";

pub(super) fn obstacle(obstacle: &Obstacle, step: &Step) -> (Rule, String) {
    let id = step.id.as_deref().unwrap_or_default();
    match obstacle {
        Obstacle::Erases(path) => (
            Rule::Unreadable,
            format!(
                "the write would erase `{path}`, which is set but could not be read at import; \
                 declare it, or list it under `ignoreChanges` to write without it"
            ),
        ),
        Obstacle::AlsoListedBy(other) => {
            (Rule::IdTaken, format!("`{other}` declares it too, as a part of itself; declare it in one place"))
        }
        Obstacle::AlsoDeclaredBy { other, part, is_held } => {
            let part = part.as_ref().map_or("a part of it".to_owned(), |it| format!("`{it}`"));
            (Rule::IdTaken, match is_held {
true => format!("`{other}` has {part}, and --target leaves it alone; target that too"),
false => format!("`{other}` declares {part} too; declare that in one place"),
})
        }
        Obstacle::ClaimHeldBy(other) => (
            Rule::IdTaken,
            format!(
                "it cannot exist beside the present `{other}`, which `retainOnDelete` or --target \
                 leaves in place; give it another name, or let that one go"
            ),
        ),
        Obstacle::HeldByStack(other) => (Rule::Kept, format!("`{other}` is the same resource; declare it in one project, and pass its record on with `cairn state move`")),
        Obstacle::MayHaveMoved { to, command } => (
            Rule::DataLoss,
            format!(
                "if it has moved to `{to}`, pass its record on with `{command}`; if it is to be \
                 lost with all that it holds, apply this project by itself"
            ),
        ),
        Obstacle::MayBeRefused => (
            Rule::DataLoss,
            format!("it is deleted first, and a warning says that its replacement may be refused; correct that or, if it is right, pass `--replace {}`", shell_word(&step.key)),
        ),
        Obstacle::IdTaken => (
            Rule::IdTaken,
            format!("{id} already exists, and is not in state; {}", import_hint(&step.token, &step.key, id)),
        ),
        Obstacle::Drifted(paths) | Obstacle::DriftedIfReplaced(paths) => {
            let paths: Vec<_> = paths.iter().map(|path| format!("`{path}`")).collect();
            let paths = paths.join(", ");
            let message = format!("this step would undo a change made outside cairn, to {paths}; {WAYS_PAST_DRIFT}, or list it under `ignoreChanges`");
            (Rule::Unseen, message)
        }
        Obstacle::Vanished => {
            (Rule::Unseen, "it was deleted outside cairn; pass --refresh to create it again, with all that it held".to_owned())
        }
        Obstacle::Unforeseen => {
            (Rule::Unseen, format!("this step follows from a change made outside cairn; {WAYS_PAST_DRIFT}"))
        }
    }
}
