//! Readable keys for resources that have none.

use std::collections::{HashMap, HashSet};

/// Names that say nothing of the resource that has them.
const FILLERS: [&str; 4] = ["", "current", "default", "policy"];
const LONGEST_NAME: usize = 48;

/// Hands out keys, each once.
pub(super) struct Keys {
    taken: HashSet<String>,
    /// The last number that was tried after each stem.
    counts: HashMap<String, usize>,
}

impl Keys {
    pub(super) fn besides<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        let taken = taken.into_iter().chain(["pulumi"]).map(str::to_owned).collect();
        Self { taken, counts: HashMap::new() }
    }

    /// Takes a key if it is free.
    pub(super) fn claim(&mut self, key: &str) -> bool {
        !key.is_empty() && self.taken.insert(key.to_owned())
    }

    /// A key from a resource's name, told from its namesakes by its type, then by its parent's
    /// key, then by a number.
    pub(super) fn make(&mut self, name: &str, token: &str, parent: Option<&str>) -> String {
        let kind = token.rsplit(':').next().unwrap_or(token);
        let is_telling = name.len() <= LONGEST_NAME
            && uuid::Uuid::try_parse(name).is_err()
            && !FILLERS.contains(&camel_case(&[name]).to_lowercase().as_str());
        let parent = parent.unwrap_or_default();
        let mut candidates = match is_telling {
            true if name.starts_with(char::is_alphabetic) => {
                vec![camel_case(&[name]), camel_case(&[name, kind]), camel_case(&[parent, name])]
            }
            true => vec![camel_case(&[kind, name]), camel_case(&[parent, kind, name])],
            false => vec![camel_case(&[parent, kind])],
        };
        if let Some(free) = candidates.iter().find(|key| self.claim(key)) {
            return free.clone();
        }
        let stem = candidates.pop().unwrap_or_default();
        loop {
            let count = self.counts.entry(stem.clone()).or_insert(1);
            *count += 1;
            let key = format!("{stem}{count}");
            if self.claim(&key) {
                return key;
            }
        }
    }
}

fn camel_case(parts: &[&str]) -> String {
    let words = parts.iter().flat_map(|part| part.split(|letter: char| !letter.is_alphanumeric()));
    let mut key = String::new();
    for word in words {
        let word =
            if word.contains(char::is_lowercase) { word.to_owned() } else { word.to_lowercase() };
        let mut letters = word.chars();
        match letters.next() {
            Some(first) if key.is_empty() => key.extend(first.to_lowercase()),
            Some(first) => key.extend(first.to_uppercase()),
            None => {}
        }
        key.extend(letters);
    }
    key
}

#[cfg(test)]
mod tests {
    use super::Keys;

    #[test]
    fn keys_are_readable_and_distinct() {
        let mut keys = Keys::besides(["taken"]);
        let made = [
            ("PROD-web_01", "x:y:Site", None),
            ("taken", "x:y:Vault", None),
            ("taken", "x:y:Vault", Some("hub")),
            ("taken", "x:y:Vault", Some("hub")),
            ("pulumi", "x:y:Group", None),
            ("@", "x:y:RecordSet", Some("zone")),
            ("default", "x:y:Subnet", Some("hub")),
            ("10.in-addr.arpa", "x:y:Zone", None),
            ("8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "x:y:RoleAssignment", None),
        ]
        .map(|(name, token, parent)| keys.make(name, token, parent));
        assert_eq!(
            made.join(" "),
            "prodWeb01 takenVault hubTaken hubTaken2 pulumiGroup zoneRecordSet hubSubnet \
             zone10InAddrArpa roleAssignment"
        );
    }
}
