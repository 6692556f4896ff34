//! Pulumi's names for a provider's types and properties.

pub(crate) mod classic;
pub(crate) mod signature;
pub(crate) mod translate;

use crate::protocol::{Block, Kind, Schema, Type};

/// A property that Pulumi does not name or shape by the rule.
pub(crate) struct Exception {
    /// In Terraform's names, with dots.
    path: &'static str,
    /// `None` if Pulumi hides it.
    property: Option<&'static str>,
    is_single: bool,
}

/// azurerm takes one block of these, though its schema sets no limit.
pub(crate) const FEATURES: Exception =
    Exception { path: "features", property: Some("features"), is_single: true };

/// cairn's own packages that are no Terraform providers.
pub(crate) const RESERVED: [&str; 7] =
    ["azure-native", "cairn", "pulumi", "random", "std", "synced-folder", "tls"];

/// The token of a resource type such as `azurerm_subnet`, if its package has its provider's name.
pub fn token_of(terraform: &str) -> Option<String> {
    match terraform.split('_').next()? {
        "azurerm" | "azuread" => {
            classic::row_of(terraform, Kind::Resource).map(|row| row.token.to_owned())
        }
        provider if provider == "terraform" || RESERVED.contains(&provider) => None,
        provider => Some(token(provider, provider, Kind::Resource, terraform)),
    }
}

/// The token of a type of a declared package. `provider` is its provider's own name.
pub(crate) fn token(package: &str, provider: &str, kind: Kind, name: &str) -> String {
    let own = name.strip_prefix(provider).filter(|it| it.starts_with('_')).unwrap_or(name);
    let verb = if kind == Kind::DataSource { "get" } else { "" };
    format!("{package}:index:{verb}{}", camel(&format!("_{}", own.trim_start_matches('_'))))
}

/// Gives each property of a resource type or a data source its name.
pub(crate) fn name_type(schema: &mut Schema, kind: Kind, exceptions: &[Exception]) {
    name_block(&mut schema.block, "", exceptions);
    let (provider, own) = schema.name.split_once('_').unwrap_or((&schema.name, &schema.name));
    for field in schema
        .block
        .fields
        .iter_mut()
        .filter(|it| exceptions.iter().all(|other| other.path != it.name))
    {
        let is_the_id = matches!(field.kind, Type::String) && field.computed;
        match field.name.as_str() {
            "timeouts" if matches!(field.kind, Type::Object(_)) => field.property = None,
            "id" if kind == Kind::Resource => {
                field.property = (!is_the_id).then(|| format!("{}Id", camel(own)))
            }
            "urn" if kind == Kind::Resource => field.property = Some(format!("{provider}Urn")),
            _ => {}
        }
    }
}

pub(crate) fn name_block(block: &mut Block, above: &str, exceptions: &[Exception]) {
    let siblings: Vec<_> = block.fields.iter().map(|field| field.name.clone()).collect();
    for field in &mut block.fields {
        let path = format!("{above}{}", field.name);
        let plural = (field.kind.is_sequence() && !field.is_single).then(|| plural(&field.name));
        field.property =
            Some(camel(plural.as_ref().filter(|it| !siblings.contains(it)).unwrap_or(&field.name)));
        if let Some(exception) = exceptions.iter().find(|it| it.path == path) {
            field.property = exception.property.map(str::to_owned);
            field.is_single = exception.is_single && field.kind.is_sequence();
        }
        field
            .kind
            .block_mut()
            .into_iter()
            .for_each(|inner| name_block(inner, &format!("{path}."), exceptions));
    }
}

fn plural(name: &str) -> String {
    let after_consonant =
        name.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'i', 'o', 'u']));
    match after_consonant {
        Some(stem) => format!("{stem}ies"),
        None if ["ss", "x", "ch", "sh", "alias", "status"].iter().any(|it| name.ends_with(it)) => {
            format!("{name}es")
        }
        None if name.ends_with('s') => name.to_owned(),
        None => format!("{name}s"),
    }
}

/// Only an underscore starts a word, so `x509_data` is `x509Data` and `ipv4s` stays.
fn camel(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |text, word| {
        let (initial, rest) = word.split_at_checked(1).unwrap_or(("", word));
        text + &initial.to_uppercase() + rest
    })
}

/// `azure:batch/pool:Pool` is `azure:batch:pool`, and `time:Static` is `time:index:static`.
pub(crate) fn lookup_form(token: &str) -> String {
    let token = token.to_lowercase();
    match token.split(':').collect::<Vec<_>>()[..] {
        [package, name] => format!("{package}:index:{name}"),
        [package, module, name] => {
            let module =
                module.strip_suffix(name).and_then(|it| it.strip_suffix('/')).unwrap_or(module);
            format!("{package}:{module}:{name}")
        }
        _ => token,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_take_the_english_plural() {
        let names = ["rule", "address", "policy", "key", "match", "prefix", "zones", "alias"];
        assert_eq!(
            names.map(plural),
            ["rules", "addresses", "policies", "keys", "matches", "prefixes", "zones", "aliases"]
        );
    }

    #[test]
    fn a_declared_package_has_its_own_name_in_its_tokens() {
        assert_eq!(token("rest", "restapi", Kind::Resource, "restapi_object"), "rest:index:Object");
        assert_eq!(token("http", "http", Kind::DataSource, "http"), "http:index:getHttp");
        assert_eq!(lookup_form("time:index/static:Static"), lookup_form("time:Static"));
    }
}
