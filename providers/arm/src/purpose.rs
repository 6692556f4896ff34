//! What a request is for, which decides its quota and when it may be repeated.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It changes nothing, whatever its method.
    Read,
    /// It asks how an operation stands.
    Poll,
    Write,
}
