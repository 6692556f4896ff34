use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cairn_catalog::Template;
use cairn_engine::provider::Identity;
use cairn_engine::value::Map;

use super::*;
use crate::template::{fill, parse};
use crate::{BlobAuth, BlobRequest, Method};

#[tokio::test(start_paused = true)]
async fn only_a_true_not_found_is_absence() {
    let bare = reply(404, &[("x-ms-request-id", "1")], json!({"Message": "Not found."}));
    for absent in [refusal(404, "ResourceNotFound"), bare, reply(404, &[], "")] {
        assert_eq!(Azure::answering([absent]).session().get(&request()).await.unwrap(), None);
    }
    let others = [
        refusal(403, "AuthorizationFailed"),
        refusal(404, "SubscriptionNotFound"),
        reply(404, &[], "<html><title>Not Found</title></html>"),
        reply(404, &[], "no route"),
        reply(404, &[], json!({"message": "no route"})),
        reply(200, &[], "<html>Sign in to the network</html>"),
        reply(302, &[("location", "/elsewhere")], ""),
        reply(500, &[], ""),
    ];
    for (index, other) in others.into_iter().enumerate() {
        let azure = Azure::answering([other]);
        assert!(azure.session().get(&request()).await.is_err(), "reply {index}");
        assert!(azure.session().delete(&request()).await.is_err(), "reply {index}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_topics_missing_subscription_is_told_from_azures() {
    let missing = |message| {
        reply(404, &[], json!({"error": {"code": "SubscriptionNotFound", "message": message}}))
    };
    let messages = ["Subscription does not exist", "The subscription 's' could not be found."];
    let azure = Azure::answering(messages.map(missing));
    let request = Request::new(format!("{ID}/topics/t/subscriptions/u"), "1");
    assert_eq!(azure.session().get(&request).await.unwrap(), None);
    assert!(azure.session().get(&request).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_head_that_answers_204_found_something() {
    let azure = Azure::answering([reply(204, &[], ""), reply(404, &[], "")]);
    assert!(azure.session().read(Method::HEAD, &request()).await.unwrap().is_some());
    assert!(azure.session().read(Method::HEAD, &request()).await.unwrap().is_none());
}

fn page(items: Json, next: &str) -> Result<Reply> {
    reply(200, &[], json!({"value": items, "nextLink": next}))
}

#[tokio::test(start_paused = true)]
async fn a_list_is_whole_or_an_error() {
    let pages = [page(json!([1]), "/two?t=1"), page(json!([]), "/three?t=2"), page(json!([2]), "")];
    assert_eq!(Azure::answering(pages).session().list(&request()).await.unwrap(), [1, 2]);

    for (link, calls) in [("https://elsewhere.test/two", "GET one"), ("/a?t", "GET one, GET a")] {
        let azure = Azure::answering([page(json!([1]), link)]);
        assert!(azure.session().list(&request()).await.is_err());
        assert_eq!(azure.calls(), calls);
    }
}

#[tokio::test(start_paused = true)]
async fn a_groups_contents_leave_out_what_a_resource_in_it_manages() {
    let items = json!([
        {"id": "a"},
        {"id": "b", "managedBy": ID.to_uppercase()},
        {"id": "c", "managedBy": ID.replace("/g/", "/other/")},
    ]);
    let azure = Azure::answering([page(items, "")]);
    assert_eq!(azure.session().contents(GROUP).await.unwrap(), ["a", "c"]);
}

#[test]
fn a_creator_is_someone_else_only_if_the_token_shows_it() {
    let claims = json!({"appid": "APP", "unique_name": "live.com#ada@example.com"});
    let jwt = format!("x.{}.x", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
    let cases = [
        (jwt.as_str(), "app", false),
        (&jwt, "ada@example.com", false),
        (&jwt, "bob@example.com", true),
        ("opaque", "bob@example.com", false),
    ];
    for (token, creator, other) in cases {
        let connections = Connections::from_variables([("", "")]).redirected("x", ENDPOINT, token);
        let call = Call { settings: &NO_SETTINGS, timeout: Duration::MAX, progress: &() };
        let mut body = thing("failed");
        body["systemData"] = json!({"createdBy": creator, "createdAt": "2024-01-02T03:04:05.6"});
        let observed = connections.open(call).unwrap().provenance(&body);
        assert_eq!(observed.created_by_other.is_some(), other, "{creator}");
        assert_eq!(observed.created_at.unwrap().to_string(), "2024-01-02T03:04:05.6Z");
        assert!(observed.failed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_ready_token_goes_to_no_other_service() {
    let azure = Azure::answering([reply(200, &[], "")]);
    let session = azure.session();
    for vault in ["https://v.vault.azure.net/", "https://v.vault.azure.net.test/"] {
        assert!(session.delete_from_vault(vault, "secrets/s").await.is_err());
    }
    for endpoint in [None, Some("https://blob.test")] {
        let service = azure.connections.blob_service(&NO_SETTINGS, "a", endpoint, BlobAuth::Entra);
        let request = BlobRequest::new(Method::GET, "c/b");
        assert!(session.blob(&service.unwrap(), request).await.is_err());
    }
    assert_eq!(azure.calls(), "");
}

#[test]
fn the_cloud_is_named_by_its_endpoint() {
    let cloud = |variables: &[(&str, &str)], settings: &Settings| {
        Connections::from_variables(variables.iter().copied()).cloud(settings).ok()
    };
    let at = |endpoint| cloud(&[("ARM_RESOURCE_MANAGER_ENDPOINT", endpoint)], &NO_SETTINGS);
    let china = Settings::from([("environment".to_owned(), "AzureChinaCloud".into())]);
    assert_eq!(cloud(&[], &NO_SETTINGS).unwrap(), "public");
    assert_eq!(cloud(&[("ARM_ENVIRONMENT", "usgovernment")], &china).unwrap(), "china");
    assert_eq!(cloud(&[("ARM_ENVIRONMENT", "german")], &NO_SETTINGS), None);
    assert_eq!(at("https://MANAGEMENT.usgovcloudapi.net:443/").unwrap(), "usgovernment");
    assert_eq!(at("http://[::1]:8080/").unwrap(), "http://[::1]:8080");
    for unsafe_endpoint in ["http://arm.test", "http://localhost.test", "https://u:p@arm.test"] {
        assert_eq!(at(unsafe_endpoint), None);
    }
}

/// Names of up to six awkward pieces.
fn name(random: &mut fastrand::Rng) -> String {
    let pieces = ["a", "Z", ".", "%", "%2F", "%2e", "?", "#", " ", "+", "&", "é", "/", "\\", "\n"];
    (0..random.usize(0..6)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[test]
fn any_accepted_name_reaches_the_server_as_one_unchanged_segment() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..5000 {
        let (group, child) = (name(&mut random), name(&mut random));
        let id = format!("/subscriptions/s/resourcegroups/{group}/providers/A.B/as/a/bs/{child}");
        let outgoing = Request::new(&id, "1").outgoing(Method::GET, &ENDPOINT.parse().unwrap());
        let parts = crate::id::parse(&id);
        if crate::id::check_name(&group).and(crate::id::check_name(&child)).is_err() {
            // Even unchecked, a name cannot climb out of its parent or start a query.
            assert!(outgoing.is_err() || outgoing.unwrap().describe() == format!("GET {id}"));
            continue;
        }
        accepted += 1;
        let (parts, outgoing) = (parts.unwrap(), outgoing.unwrap());
        assert_eq!((parts.group.unwrap(), parts.name), (group.as_str(), child.as_str()));
        assert_eq!(parts.resource_type, "A.B/as/bs");
        assert_eq!(outgoing.describe(), format!("GET {id}"));
        assert_eq!(outgoing.url.path_segments().unwrap().count(), 10);
        assert_eq!((outgoing.url.query(), outgoing.url.fragment()), (Some("api-version=1"), None));
    }
    assert!(accepted > 500);
}

#[test]
fn a_filled_template_gives_its_values_back() {
    let template = Template::from("/{*scope}/providers/A.B/as/{name}".to_owned());
    let inputs = |pairs: &[(&str, &str)]| -> Map {
        pairs.iter().map(|&(name, value)| (name.to_owned(), value.into())).collect()
    };
    let filled = |pairs: &[(&str, &str)]| fill(&template, &Map::new(), &inputs(pairs));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let (scope, name) = ([GROUP, ID, "/"][random.usize(..3)], name(&mut random));
        let given = [("scope", scope), ("name", &name)];
        assert_eq!(filled(&given).is_ok(), crate::id::check_name(&name).is_ok());
        if let Ok(Identity::Known(id)) = filled(&given) {
            let parsed = parse(&template, &id.replace("/A.B/", "/a.b/"), None).unwrap();
            assert_eq!((&parsed.id, parsed.inputs), (&id, inputs(&given)));
            assert!(parse(&template, &format!("{id}/extra"), None).is_none());
        }
    }
    assert_eq!(filled(&[("scope", GROUP)]), Ok(Identity::Under(GROUP.to_owned())));
    assert_eq!(filled(&[("name", "a")]), Ok(Identity::Unknown));
    assert!(filled(&[("scope", ".."), ("name", "a")]).is_err());
}

#[test]
fn a_path_that_only_starts_like_an_id_is_none() {
    let subscription = "/SUBSCRIPTIONS/8f6b1d52-3c1e-4d0a-9a55-0c2f7e41b9d3";
    for id in [GROUP, ID, subscription, "/providers/Microsoft.Management/managementGroups/Top"] {
        assert!(crate::id::is_id(id), "{id}");
    }
    for path in ["/subscriptions/Active", "/subscriptions/a/Renew", "/providers/List", "a/b", ""] {
        assert!(!crate::id::is_id(path), "{path}");
    }
}

#[test]
fn an_ids_type_is_read_after_its_last_provider() {
    let kind = |id: &str| crate::id::parse(id).map(|parts| parts.resource_type);
    assert_eq!(kind(GROUP).unwrap(), "Microsoft.Resources/resourceGroups");
    assert_eq!(kind(&format!("{ID}/providers/A.B/locks/providers")).unwrap(), "A.B/locks");
    for broken in ["", "/", "subscriptions/s", "/resourceGroups/g", "/providers/A.B", "/a/b"] {
        assert_eq!(kind(broken), None, "{broken}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_reply_with_no_body_is_absence_only_if_the_list_agrees() {
    for status in [200, 204, 404] {
        let empty = || reply(status, &[], "");
        let listing =
            |items| Azure::answering([empty(), empty(), reply(200, &[], json!({"value": items}))]);
        assert_eq!(listing(json!([])).session().get(&request()).await.unwrap(), None);
        assert!(listing(json!([{"id": request().path}])).session().get(&request()).await.is_err());
        let flaky = Azure::answering([empty(), resource("Succeeded")]);
        assert!(flaky.session().get(&request()).await.unwrap().is_some());
    }
}
