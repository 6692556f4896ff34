//! An ID as people paste it.

use cairn_engine::id;
use percent_encoding::percent_decode_str;

const ROOTS: [&str; 2] = ["/subscriptions/", "/providers/"];

/// The resource ID in `text`, which may be the ID itself or a URL of the portal or the API.
pub fn resource_id(text: &str) -> Option<String> {
    let text = text.trim().trim_matches(['"', '\'']);
    let is_url = text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/'));
    if !is_url {
        // A slash may be missing in front, and Git Bash puts its own folder there.
        let rooted = format!("/{text}");
        let id = from_root(rooted.split('?').next()?)?.trim_end_matches('/');
        return cairn_arm::id::parse(id).map(|_| id.to_owned());
    }
    // Some of the portal's views hold the ID as one escaped segment.
    let escaped = text.split(['/', '&']).map(decoded).find(|it| from_root(it).is_some());
    let path = escaped.or_else(|| Some(decoded(from_root(text)?.split('?').next()?)))?;
    let path = from_root(&path)?.split("/~/").next()?.trim_end_matches('/');
    // The portal adds the name of a page, which may look like a child.
    let mut ids =
        id::and_ancestors(path).filter(|id| cairn_arm::id::parse(id).is_some()).peekable();
    let longest = *ids.peek()?;
    let is_known = |id: &&str| {
        let arm_type = cairn_catalog::arm_type_of(id);
        arm_type.is_some_and(|it| cairn_catalog::arm_type(&it).is_some())
    };
    let in_provider = |id: &&str| id::fold(id).contains(ROOTS[1]);
    Some(ids.take_while(in_provider).find(is_known).unwrap_or(longest).to_owned())
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn from_root(text: &str) -> Option<&str> {
    let lower = text.to_ascii_lowercase();
    text.get(ROOTS.iter().filter_map(|root| lower.find(root)).min()?..)
}

#[cfg(test)]
mod tests {
    use super::resource_id;

    const GROUP: &str = "/subscriptions/1/resourceGroups/lab";

    #[test]
    fn an_id_is_found_however_it_is_pasted() {
        let id = format!("{GROUP}/providers/Microsoft.Network/virtualNetworks/hub");
        let portal = "https://portal.azure.com/#@contoso.example/resource";
        for text in [
            format!(" '{id}/'\n"),
            id[1..].to_owned(),
            format!("C:/Program Files/Git{id}"),
            format!("https://management.azure.com{id}?api-version=2024-05-01"),
            format!("{portal}{id}/overview"),
            format!("{portal}{id}/settings/dns"),
            format!(
                "https://portal.azure.com/?l=en#view/Blade/~/a/id/{}/b/c",
                id.replace('/', "%2F")
            ),
        ] {
            assert_eq!(resource_id(&text).as_ref(), Some(&id), "{text}");
        }
        assert_eq!(resource_id(&format!("{portal}{GROUP}/overview")).as_deref(), Some(GROUP));
        let unknown = format!("{GROUP}/providers/Contoso.Things/widgets/a b");
        assert_eq!(
            resource_id(&format!("{portal}{}/overview", unknown.replace(' ', "%20"))),
            Some(unknown)
        );
    }

    #[test]
    fn a_typed_id_is_never_shortened_to_its_parent() {
        for text in
            ["", "hub", "https://portal.azure.com/#home", &format!("{GROUP}/providers/A.B/c")]
        {
            assert_eq!(resource_id(text), None, "{text}");
        }
    }
}
