//! The two spellings of a region.

use crate::id::Id;

/// Providers that answer `West US 2` where the others answer `westus2`.
const SPELLED_OUT: [&str; 7] = [
    "microsoft.apimanagement",
    "microsoft.app",
    "microsoft.cache",
    "microsoft.dbforpostgresql",
    "microsoft.documentdb",
    "microsoft.notificationhubs",
    "microsoft.web",
];

const WORDS: &str = "Southeast North South East West Central US UK UAE Europe Asia Africa Australia Brazil Canada \
    France Germany India Italy Japan Korea Norway Poland Spain Sweden Switzerland Global 2 3";

pub(crate) fn compact(location: &str) -> String {
    location.to_lowercase().replace(' ', "")
}

/// The region as the resource's provider spells it.
pub(crate) fn respell(id: &Id, location: &str) -> String {
    let compact = compact(location);
    let spelled_out =
        SPELLED_OUT.iter().any(|namespace| namespace.eq_ignore_ascii_case(id.namespace()));
    (spelled_out || compact == "global").then(|| spell_out(&compact)).flatten().unwrap_or(compact)
}

fn spell_out(mut rest: &str) -> Option<String> {
    let mut words = Vec::new();
    while !rest.is_empty() {
        let (word, after) = WORDS
            .split(' ')
            .find_map(|word| Some((word, rest.strip_prefix(&word.to_lowercase())?)))?;
        words.push(word);
        rest = after;
    }
    Some(words.join(" "))
}
