//! The ways in which Azure really goes wrong.

/// A kind of fault. A client that copes with Azure gets past every one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// 429 for the whole subscription.
    Throttle,
    /// A write is refused, with 409 or 429, because a neighbour is busy.
    Busy,
    /// A PUT is refused because something that it refers to is not ready yet.
    NotReady,
    /// A write lands, and its reply is a 504 or a closed connection.
    LostReply,
    /// The connection closes before the request is carried out.
    Drop,
    /// A create fails and leaves the resource, with the provisioning state `Failed`.
    FailedCreate,
    /// The first read after a create finds nothing.
    LateRead,
    /// A poll is answered 401 `ExpiredAuthenticationToken`.
    ExpiredToken,
    /// A namespace refuses writes until the caller registers it.
    Unregistered,
    /// A 500, 502 or 503 whose body is HTML, empty or Azure's own.
    ServerError,
}

impl Fault {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Throttle,
        Self::Busy,
        Self::NotReady,
        Self::LostReply,
        Self::Drop,
        Self::FailedCreate,
        Self::LateRead,
        Self::ExpiredToken,
        Self::Unregistered,
        Self::ServerError,
    ];

    /// Its name on the command line, such as `lost-reply`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Throttle => "throttle",
            Self::Busy => "busy",
            Self::NotReady => "not-ready",
            Self::LostReply => "lost-reply",
            Self::Drop => "drop",
            Self::FailedCreate => "failed-create",
            Self::LateRead => "late-read",
            Self::ExpiredToken => "expired-token",
            Self::Unregistered => "unregistered",
            Self::ServerError => "server-error",
        }
    }
}
