//! Why a token cannot be used, and what may have been meant.

use cairn_catalog::Missing;
use cairn_engine::diagnostic::closest;
use cairn_engine::error::EngineError;

/// `known` holds the tokens of this `kind`.
pub(crate) fn refusal(kind: &str, token: &str, missing: &Missing, known: &[String]) -> EngineError {
    const WAY_OUT: &str = "`azure-native:resources:Resource` reaches any Resource Manager type";
    let (message, hint) = match missing {
        Missing::Retired => (
            format!("`{token}` is retired: Azure has closed that service"),
            "remove it from the stack".to_owned(),
        ),
        Missing::Unmapped { .. } => (
            format!("cairn does not support `{token}`, which it cannot map to a request"),
            WAY_OUT.to_owned(),
        ),
        Missing::Unknown => (
            format!("azure-native has no {kind} `{token}`"),
            match suggestion(token, known) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("it may have been retired since version 2; {WAY_OUT}"),
            },
        ),
    };
    EngineError::token(message).hint(hint)
}

/// A slip in the name, else a slip in the module, else the same name in another module.
fn suggestion(token: &str, known: &[String]) -> Option<String> {
    let (module, name) = module_and_name(token)?;
    let (module, version) = module.split_at(module.find('/').unwrap_or(module.len()));
    let all = || known.iter().filter_map(|token| module_and_name(token));
    let siblings = all().filter(|(other, _)| other.eq_ignore_ascii_case(module));
    if let Some(meant) = closest(name, siblings.map(|(_, name)| name)) {
        // If the name is right, it is the version that is not.
        let version = if meant.eq_ignore_ascii_case(name) { "" } else { version };
        return Some(format!("azure-native:{module}{version}:{meant}"));
    }
    let namesakes: Vec<_> = all().filter(|(_, other)| other.eq_ignore_ascii_case(name)).collect();
    let (module, name) = match closest(module, namesakes.iter().map(|(module, _)| *module)) {
        Some(meant) => namesakes.iter().find(|(module, _)| *module == meant)?,
        None => namesakes.first().filter(|_| namesakes.len() == 1)?,
    };
    Some(format!("azure-native:{module}:{name}"))
}

fn module_and_name(token: &str) -> Option<(&str, &str)> {
    let (_, rest) = token.split_once(':')?;
    Some(rest.split_once(':').unwrap_or(("", rest)))
}
