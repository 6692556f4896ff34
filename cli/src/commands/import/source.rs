//! From the command line to the resources that it names.

use std::path::Path;

use cairn_engine::files::{self, Disk, Files};
use cairn_engine::import::{ExportError, PulumiExport, Wanted};

use super::filter::Filter;
use super::ids::{group_of, parse_id, parse_typed_id};
use super::{Args, bulk, terraform};
use crate::context::Context;
use crate::error::{Error, Result};

pub(super) enum Source {
    /// One with no token gets the azure-native one.
    Listed {
        wanted: Vec<Wanted>,
        left_out: Vec<(String, String)>,
    },
    /// Each by its name or its ID.
    Groups(Vec<String>, Filter),
    Pulumi(PulumiExport),
}

impl Source {
    pub(super) fn of(args: &Args, context: &Context) -> Result<Self> {
        let listed = |wanted| Self::Listed { wanted, left_out: Vec::new() };
        if !args.resource_group.is_empty() {
            Ok(Self::Groups(
                args.resource_group.iter().map(|it| group_of(it)).collect::<Result<_>>()?,
                args.filter.compile()?,
            ))
        } else if let Some(path) = &args.file {
            parse_file(path, bulk::parse).map(listed)
        } else if let Some(path) = &args.from_terraform {
            let parsed = parse_file(path, |text| terraform::parse(text, args.classic))?;
            Ok(Self::Listed { wanted: parsed.wanted, left_out: parsed.left_out })
        } else if let Some(path) = &args.from_pulumi {
            let passphrase = context.load_options()?.passphrase;
            let parse = |text: &str| Ok(PulumiExport::parse(text, passphrase.as_deref())?);
            parse_file(path, parse).map(Self::Pulumi)
        } else {
            Ok(listed(vec![one_resource(&args.resource)?]))
        }
    }

    pub(super) fn is_offline(&self) -> bool {
        matches!(self, Self::Pulumi(_))
    }

    /// The subscription of the first ID that has one.
    pub(super) fn subscription(&self) -> Option<&str> {
        match self {
            Self::Listed { wanted, .. } => {
                wanted.iter().find_map(|it| cairn_arm::id::parse(&it.id)?.subscription)
            }
            Self::Groups(groups, _) => {
                groups.iter().find_map(|it| cairn_arm::id::parse(it)?.subscription)
            }
            Self::Pulumi(export) => export.ids().find_map(cairn_arm::id::subscription),
        }
    }
}

fn one_resource(words: &[String]) -> Result<Wanted> {
    match words {
        [id] => Ok(Wanted { id: parse_id(id)?, ..Wanted::default() }),
        [token, name, id] if !token.is_empty() && !name.is_empty() => Ok(Wanted {
            id: parse_typed_id(token, id)?,
            token: token.clone(),
            key: Some(name.clone()),
            is_chosen: true,
            ..Wanted::default()
        }),
        _ => Err(Error::new("import takes an ID alone, or a type, a name and an ID")
            .hint("to import several resources at once, list them in a file for --file")),
    }
}

fn parse_file<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let text = files::decode(&Disk.read(path)?);
    let text =
        text.ok_or_else(|| Error::new("it is neither UTF-8 nor UTF-16 with a byte-order mark"));
    text.and_then(|text| parse(&text)).map_err(|error| match error {
        Error::Failed { message, hint } => Error::Failed {
            message: format!("cannot import from {}: {message}", path.display()),
            hint,
        },
        reported => reported,
    })
}

impl From<ExportError> for Error {
    fn from(error: ExportError) -> Self {
        Self::new(error.to_string()).hint(match error {
            ExportError::Unfinished => "run `pulumi refresh`, and then export the stack again",
            _ => "make it with `pulumi stack export --show-secrets --file export.json`",
        })
    }
}
