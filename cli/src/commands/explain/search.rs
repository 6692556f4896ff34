//! Finds tokens by the words in them.

use cairn_engine::provider::Packages;

use crate::console::text::{DIM, PLAIN, Text, grouped};
use crate::error::{Error, Result};

const MOST_SHOWN: usize = 40;

pub(super) fn list(words: &[String], packages: &Packages, text: &mut Text) -> Result<()> {
    let words: Vec<_> =
        words.iter().flat_map(|word| word.split_whitespace()).map(str::to_lowercase).collect();
    let resources =
        packages.iter().flat_map(|(_, package)| package.resource_tokens()).map(|it| (it, false));
    let functions =
        packages.iter().flat_map(|(_, package)| package.function_tokens()).map(|it| (it, true));
    let tokens: Vec<_> = resources.chain(functions).collect();
    let phrase = words.concat();
    let mut found: Vec<_> = (tokens.iter())
        .filter(|(token, _)| words.iter().all(|word| token.to_lowercase().contains(word)))
        .collect();
    found.sort_by_cached_key(|(token, is_function)| {
        let name = name_of(token).to_lowercase();
        let is_in_module = token.split(':').nth(1) == Some(phrase.as_str());
        (name != phrase, *is_function, !is_in_module, !name.contains(&phrase), token.len())
    });
    if found.is_empty() {
        return Err(Error::new(format!("no type or function matches `{}`", words.join(" ")))
            .hint("try a shorter word; `azure-native:resources:Resource` manages any ARM type")
            .or_meant(&phrase, tokens.iter().map(|(token, _)| name_of(token))));
    }
    for (token, is_function) in found.iter().take(MOST_SHOWN) {
        text.add(PLAIN, token).add(DIM, if *is_function { "  (function)" } else { "" }).end();
    }
    if found.len() > MOST_SHOWN {
        text.add(
            DIM,
            format!("and {} more; add a word to narrow them", grouped(found.len() - MOST_SHOWN)),
        )
        .end();
    }
    Ok(())
}

fn name_of(token: &str) -> &str {
    token.rsplit(':').next().unwrap_or(token)
}
