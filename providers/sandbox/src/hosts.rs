//! The host names of Azure's data planes, which a provider behind cairn's gateway calls and expects
//! to be told. For everybody else, and in the store, each is a path such as `/vault/{name}`.

use crate::http::{Call, ORIGIN, Reply};

struct Domains {
    resource_manager: &'static str,
    graph: &'static str,
    storage: &'static str,
    vault: &'static str,
}

/// From each cloud's `/metadata/endpoints`.
const CLOUDS: [Domains; 3] = [
    Domains {
        resource_manager: "management.azure.com",
        graph: "graph.microsoft.com",
        storage: "core.windows.net",
        vault: "vault.azure.net",
    },
    Domains {
        resource_manager: "management.usgovcloudapi.net",
        graph: "graph.microsoft.us",
        storage: "core.usgovcloudapi.net",
        vault: "vault.usgovcloudapi.net",
    },
    Domains {
        resource_manager: "management.chinacloudapi.cn",
        graph: "microsoftgraph.chinacloudapi.cn",
        storage: "core.chinacloudapi.cn",
        vault: "vault.azure.cn",
    },
];

impl Domains {
    /// Each data plane's first segment here, and its domain in Azure.
    fn services(&self) -> [(&'static str, String); 3] {
        let storage = |service| (service, format!("{service}.{}", self.storage));
        [storage("blob"), storage("queue"), ("vault", self.vault.to_owned())]
    }

    fn prefix(&self, host: &str) -> Option<String> {
        if [self.resource_manager, self.graph].contains(&host) {
            return Some(String::new());
        }
        let (name, domain) = host.split_once('.')?;
        let (service, _) = self.services().into_iter().find(|(_, known)| known == domain)?;
        Some(format!("/{service}/{name}"))
    }
}

/// What goes before the path of a call to this host. None if the sandbox has no such service.
pub(crate) fn prefix(host: &str) -> Option<String> {
    CLOUDS.iter().find_map(|cloud| cloud.prefix(host))
}

/// The reply with Azure's hosts in it, if the caller expects those. A blob's content stays as it is.
pub(crate) fn as_told_to(call: &Call, reply: Reply) -> Reply {
    match (call.forwarded_host(), str::from_utf8(&reply.body)) {
        (Some(host), Ok(text)) if !call.id.key.starts_with("/blob/") => {
            Reply { body: restore(host, text).into(), ..reply }
        }
        _ => reply,
    }
}

/// Gives the data planes' URLs in `text` the hosts that they have in the cloud of `host`.
fn restore(host: &str, text: &str) -> String {
    let [public, ..] = &CLOUDS;
    let cloud = CLOUDS.iter().find(|cloud| cloud.prefix(host).is_some()).unwrap_or(public);
    let text = text.replace(&format!(".{}/", public.storage), &format!(".{}/", cloud.storage));
    cloud.services().iter().fold(text, |text, (service, domain)| {
        let start = format!("{ORIGIN}/{service}/");
        let mut parts = text.split(&start);
        let head = parts.next().unwrap_or_default().to_owned();
        parts.fold(head, |done, part| {
            let (name, rest) = part.split_once('/').unwrap_or((part, ""));
            format!("{done}https://{}.{domain}/{rest}", name.to_lowercase())
        })
    })
}
