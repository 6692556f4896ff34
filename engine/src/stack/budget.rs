//! Bounds what references and builtins expand to, so that a small file cannot exhaust memory.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;

use crate::diagnostic::{Diagnostic, Span};
use crate::files::Files;
use crate::limits;
use crate::provider::{Call, Function, ProviderError, Settings};
use crate::schema::FunctionSchema;
use crate::stack::Expr;
use crate::value::{Map, Value};

/// About what a value takes in memory beside its text, and what the smallest map takes.
pub(crate) const VALUE_OVERHEAD: usize = 32;
const MAP_OVERHEAD: usize = 512;

type Fault = Box<Diagnostic>;

fn fault_with_hint(message: String, hint: &str) -> Fault {
    Box::new(Diagnostic::error(None, message).hint(hint))
}

/// An expression is charged once, for its largest value, however often it is evaluated.
#[derive(Default)]
pub(crate) struct Budget {
    spent: AtomicUsize,
    /// Once a limit is passed nothing more is expanded, so the refusal comes quickly and once.
    refusal: OnceLock<Diagnostic>,
}

impl Budget {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        self.refusal.get().map_or(Ok(()), |refusal| Err(Box::new(refusal.clone())))
    }

    /// Accounts for `expr` yielding `value`, `depth` levels inside another value.
    pub(crate) fn charge(&self, expr: &Expr, value: &Value, depth: usize) -> Result<(), Fault> {
        self.spend(expr, value, depth).map_err(|fault| self.refuse(expr.span, fault))?;
        self.check()
    }

    /// Notes that a limit is passed at `span`, and gives the refusal that holds from now on.
    pub(crate) fn refuse(&self, span: Span, fault: Fault) -> Fault {
        Box::new(self.refusal.get_or_init(|| Diagnostic { span: Some(span), ..*fault }).clone())
    }

    fn spend(&self, expr: &Expr, value: &Value, depth: usize) -> Result<(), Fault> {
        let size = size_of(value, limits::DEPTH.saturating_sub(depth)).ok_or_else(|| {
            let message = format!("this value nests deeper than the limit of {}", limits::DEPTH);
            fault_with_hint(message, "look for variables that wrap each other")
        })?;
        within_limit(size)?;
        let added = size.saturating_sub(expr.charged.fetch_max(size as u32, Relaxed) as usize);
        if added > 0 && self.spent.fetch_add(added, Relaxed) + added > limits::EXPANSION_BYTES {
            let limit = limits::EXPANSION_BYTES >> 20;
            let message = format!("the stack's values expand past the limit of {limit} MiB");
            return Err(fault_with_hint(message, "look for a large value that is used many times"));
        }
        Ok(())
    }
}

/// One call of a function, whose computed result is charged like that of a builtin.
pub(crate) struct Metered {
    function: Arc<dyn Function>,
    budget: Arc<Budget>,
    account: Expr,
}

impl Metered {
    pub(crate) fn wrap(
        function: Arc<dyn Function>,
        budget: &Arc<Budget>,
        span: Span,
    ) -> Arc<dyn Function> {
        Arc::new(Self { function, budget: Arc::clone(budget), account: Expr::failed(span) })
    }
}

#[async_trait]
impl Function for Metered {
    fn schema(&self) -> &FunctionSchema {
        self.function.schema()
    }

    /// Past a limit the result is unknown, and the reference to it reports why.
    fn compute(
        &self,
        arguments: &Map,
        files: &dyn Files,
        folder: &Path,
    ) -> Option<Result<Value, ProviderError>> {
        if self.budget.check().is_err() {
            return Some(Ok(Value::UNKNOWN));
        }
        let charged = |result| {
            self.budget.charge(&self.account, &result, 0).map_or(Value::UNKNOWN, |()| result)
        };
        Some(self.function.compute(arguments, files, folder)?.map(charged))
    }

    fn subject(&self, settings: &Settings, arguments: &Map) -> Option<String> {
        self.function.subject(settings, arguments)
    }

    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError> {
        self.function.call(call, arguments).await
    }
}

/// Refuses a value of this size, which need not have been built yet.
pub(crate) fn within_limit(size: usize) -> Result<(), Fault> {
    if size <= limits::VALUE_BYTES {
        return Ok(());
    }
    Err(fault_with_hint(
        format!("this value is larger than the limit of {} MiB", limits::VALUE_BYTES >> 20),
        "look for variables that repeat each other; a large file belongs in `fn::fileAsset`",
    ))
}

/// About the memory that a value takes.
pub(crate) fn size_in_memory(value: &Value) -> usize {
    size_of(value, limits::DEPTH).unwrap_or(usize::MAX)
}

/// `None` if it nests deeper than `room`.
fn size_of(value: &Value, room: usize) -> Option<usize> {
    let content = match value {
        Value::String(text) => text.len(),
        Value::Secret(inner) => size_of(inner, room)?,
        Value::Spelled(spelled) => spelled.text.len() + size_of(&spelled.value, room)?,
        Value::Asset(asset) => {
            asset.entries().iter().map(|(name, _)| VALUE_OVERHEAD + name.len()).sum()
        }
        Value::List(items) => {
            let room = room.checked_sub(1)?;
            items.iter().map(|item| size_of(item, room)).sum::<Option<usize>>()?
        }
        Value::Object(members) => {
            let room = room.checked_sub(1)?;
            let size = |(key, member): (&String, _)| {
                Some(VALUE_OVERHEAD + key.len() + size_of(member, room)?)
            };
            MAP_OVERHEAD + members.iter().map(size).sum::<Option<usize>>()?
        }
        _ => 0,
    };
    Some(VALUE_OVERHEAD + content)
}
