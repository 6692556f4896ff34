//! What a provider has against a request, and where in it.

use prost::Message;

#[derive(Clone, Message)]
pub(crate) struct Diagnostic {
    #[prost(int32, tag = 1)]
    severity: i32,
    #[prost(string, tag = 2)]
    summary: String,
    #[prost(string, tag = 3)]
    detail: String,
    #[prost(message, optional, tag = 4)]
    pub(crate) path: Option<AttributePath>,
}

impl Diagnostic {
    pub(crate) fn is_error(&self) -> bool {
        self.severity != 2
    }

    pub(crate) fn text(&self) -> String {
        let (summary, detail) = (self.summary.trim(), self.detail.trim());
        match detail {
            _ if summary.contains(detail) => summary.to_owned(),
            _ if detail.contains(summary) => detail.to_owned(),
            _ => format!("{summary}: {detail}"),
        }
    }
}

#[derive(Clone, Message)]
pub(crate) struct AttributePath {
    #[prost(message, repeated, tag = 1)]
    pub(crate) steps: Vec<PathStep>,
}

#[derive(Clone, Message)]
pub(crate) struct PathStep {
    #[prost(string, optional, tag = 1)]
    pub(crate) name: Option<String>,
    #[prost(string, optional, tag = 2)]
    pub(crate) key: Option<String>,
    #[prost(int64, optional, tag = 3)]
    pub(crate) index: Option<i64>,
}
