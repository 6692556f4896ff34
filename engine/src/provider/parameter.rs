//! The parameters of a function that expressions can call.

/// A parameter, by its name and what it takes. An argument is converted to that before the call.
#[derive(Clone, Copy)]
pub enum Parameter {
    /// A string.
    Text(&'static str),
    /// A whole number.
    Integer(&'static str),
    /// Any number.
    Number(&'static str),
    /// A list of anything.
    List(&'static str),
    /// A list of strings, some of which may be null.
    Texts(&'static str),
    /// A list of numbers.
    Numbers(&'static str),
    /// An object of anything.
    Object(&'static str),
    /// Anything, null included.
    Any(&'static str),
    /// It may be left out.
    Optional(&'static Parameter),
    /// A list, whose items are all the remaining arguments.
    Rest(&'static Parameter),
    /// The function only moves the members of such an argument. They may be unknown, secret or
    /// resources, and stay so in the result.
    Moved(&'static Parameter),
}

impl Parameter {
    /// The name that a call with named arguments gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text(name)
            | Self::Integer(name)
            | Self::Number(name)
            | Self::List(name)
            | Self::Texts(name)
            | Self::Numbers(name)
            | Self::Object(name)
            | Self::Any(name) => name,
            Self::Optional(inner) | Self::Rest(inner) | Self::Moved(inner) => inner.name(),
        }
    }

    pub(crate) fn is_rest(self) -> bool {
        matches!(self, Self::Rest(_) | Self::Moved(Self::Rest(_)))
    }

    pub(crate) fn is_required(self) -> bool {
        !self.is_rest() && !matches!(self, Self::Optional(_))
    }
}
