//! Resource paths, read as Resource Manager reads them.

pub(crate) const GROUP: &str = "microsoft.resources/resourcegroups";
pub(crate) const SUBSCRIPTION: &str = "microsoft.resources/subscriptions";

/// The path of a resource, a collection or an action.
#[derive(Clone, Debug)]
pub(crate) struct Id {
    /// As the caller spelled it, without empty segments.
    pub(crate) text: String,
    /// In lower case: what identifies it.
    pub(crate) key: String,
    /// The namespace and type segments as the caller spelled them.
    pub(crate) type_name: String,
    /// [`Self::type_name`] in lower case.
    pub(crate) kind: String,
    /// Whether the path ends in a name, and not in a collection or an action.
    pub(crate) named: bool,
}

impl Id {
    pub(crate) fn parse(path: &str) -> Self {
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let mut type_name = String::new();
        for pair in segments.chunks(2) {
            match *pair {
                [word, namespace] if word.eq_ignore_ascii_case("providers") => {
                    type_name = namespace.to_owned()
                }
                [word, ..]
                    if type_name.is_empty() || type_name.eq_ignore_ascii_case(SUBSCRIPTION) =>
                {
                    type_name = format!("Microsoft.Resources/{word}");
                }
                [word, ..] => type_name = format!("{type_name}/{word}"),
                [] => {}
            }
        }
        let text = format!("/{}", segments.join("/"));
        Self {
            key: text.to_lowercase(),
            text,
            kind: type_name.to_lowercase(),
            type_name,
            named: segments.len().is_multiple_of(2),
        }
    }

    /// The last segment.
    pub(crate) fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    pub(crate) fn namespace(&self) -> &str {
        self.type_name.split('/').next().unwrap_or_default()
    }

    /// Whether the path is one of Resource Manager's.
    pub(crate) fn is_rooted(&self) -> bool {
        matches!(self.key.split('/').nth(1), Some("subscriptions" | "providers"))
    }

    /// Whether the path stops at `/providers/{namespace}`.
    pub(crate) fn is_namespace(&self) -> bool {
        !self.kind.is_empty() && !self.kind.contains('/')
    }

    pub(crate) fn subscription(&self) -> Option<&str> {
        self.key.strip_prefix("/subscriptions/")?.split('/').next()
    }

    /// The group that this is, or is in.
    pub(crate) fn group(&self) -> Option<Self> {
        let segments: Vec<&str> = self.text.split('/').skip(1).take(4).collect();
        Some(Self::parse(&segments.join("/"))).filter(|id| id.kind == GROUP && id.named)
    }

    /// The resource, group or subscription directly above.
    pub(crate) fn parent(&self) -> Option<Self> {
        let above = self.text.rsplitn(if self.named { 3 } else { 2 }, '/').last()?;
        let parent = Some(Self::parse(above)).filter(|parent| !parent.kind.is_empty())?;
        if parent.is_namespace() { parent.parent() } else { Some(parent) }
    }

    /// Everything above, nearest first.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(self.parent(), Self::parent)
    }

    pub(crate) fn child(&self, path: &str) -> Self {
        Self::parse(&format!("{}/{path}", self.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_type_follows_the_last_namespace() {
        let id = Id::parse(
            "//subscriptions/s/resourceGroups/G/providers/A.B/providers1/x/providers/C.D/locks/providers/",
        );
        assert_eq!(id.type_name, "C.D/locks");
        let above: Vec<String> = id.ancestors().map(|id| id.kind).collect();
        assert_eq!(above, ["a.b/providers1", GROUP, SUBSCRIPTION]);
        assert_eq!(id.group().unwrap().text, "/subscriptions/s/resourceGroups/G");
    }
}
