//! The builtins that read files or make assets.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{Fault, fault, fault_with_hint, mismatch};
use crate::asset::{Asset, Reading};
use crate::files::Hidden;
use crate::limits;
use crate::schema::FileUse;
use crate::stack::{Builtin, Stack};
use crate::value::Value;

/// What a builtin makes of the file that its argument names, if it names one.
pub(super) fn usage(builtin: Builtin) -> Option<FileUse> {
    match builtin {
        Builtin::ReadFile | Builtin::FileBase64 => Some(FileUse::Text),
        Builtin::FileBase64Sha256
        | Builtin::FileAsset
        | Builtin::FileArchive
        | Builtin::AssetOrFolder
        | Builtin::AssetOrVisibleFiles => Some(FileUse::Digest),
        _ => None,
    }
}

/// Applies a builtin whose argument is a path, a URL or an asset's text. The error is the cause.
pub(super) fn read(builtin: Builtin, argument: &str, stack: &Stack) -> Result<Value, String> {
    let bytes =
        || stack.files.read(&stack.folder.join(argument)).map_err(|error| error.to_string());
    let asset = |reading| {
        let read = stack.assets.read(&stack.files, stack.folder.join(argument), reading);
        read.map(Value::Asset).map_err(|error| error.to_string())
    };
    match builtin {
        Builtin::ReadFile => String::from_utf8(bytes()?).map(Value::from).map_err(|_| {
            format!("`{argument}` is not UTF-8 text; `fn::filebase64` reads any file")
        }),
        Builtin::FileBase64 => {
            let bytes = bytes()?;
            // The Base64 of this much is past the limit already, and the budget refuses it.
            let enough = bytes.get(..limits::VALUE_BYTES).unwrap_or(&bytes);
            Ok(BASE64_STANDARD.encode(enough).into())
        }
        Builtin::FileBase64Sha256 => Ok(BASE64_STANDARD.encode(Sha256::digest(bytes()?)).into()),
        Builtin::StringAsset => Ok(Value::Asset(Arc::new(Asset::from_text(argument.to_owned())))),
        Builtin::FileAsset => asset(Reading::File),
        Builtin::FileArchive => asset(archive_form(argument)?),
        Builtin::RemoteAsset | Builtin::RemoteArchive => remote(builtin, argument, stack),
        Builtin::AssetOrVisibleFiles => asset(Reading::Folder(Hidden::Skipped)),
        _ => asset(Reading::Folder(Hidden::Included)),
    }
}

fn archive_form(path: &str) -> Result<Reading, String> {
    let path = path.to_ascii_lowercase();
    if [".tar", ".tgz", ".tar.gz"].iter().any(|extension| path.ends_with(extension)) {
        return Err("tar archives are not supported; give a folder or a zip file".to_owned());
    }
    let is_zip = [".zip", ".jar"].iter().any(|extension| path.ends_with(extension));
    Ok(if is_zip { Reading::Zip } else { Reading::Folder(Hidden::Included) })
}

fn remote(builtin: Builtin, url: &str, stack: &Stack) -> Result<Value, String> {
    let zipped = builtin == Builtin::RemoteArchive;
    match url.split_once("://") {
        Some(("file", path)) => {
            let path = path.strip_prefix("localhost").unwrap_or(path);
            read(if zipped { Builtin::FileArchive } else { Builtin::FileAsset }, path, stack)
        }
        Some(("http" | "https", _)) => {
            if zipped {
                archive_form(url.split('?').next().unwrap_or(url))?;
            }
            Ok(Value::Asset(Arc::new(Asset::from_url(url.to_owned(), zipped))))
        }
        _ => Err("its URL must start with https://, http:// or file://".to_owned()),
    }
}

/// `fn::assetArchive`.
pub(super) fn archive(argument: &Value) -> Result<Value, Fault> {
    let wrong = |given| mismatch(Builtin::AssetArchive, "an object of assets and archives", given);
    let mut members = Vec::new();
    let mut names = 0_usize;
    for (name, member) in argument.as_object().ok_or_else(|| wrong(argument))? {
        let Value::Asset(asset) = member else { return Err(wrong(member)) };
        if name.starts_with('/') || name.split(['/', '\\']).any(|part| part == "..") {
            return Err(fault("a path in `fn::assetArchive` must stay inside the archive"));
        }
        if asset.url().is_some() || asset.is_packed() {
            let message = "`fn::assetArchive` cannot hold a remote asset or unpack a zip file";
            return Err(fault_with_hint(message, "give it files, folders and texts"));
        }
        names = names.saturating_add(name.len().saturating_mul(asset.entries().len()));
        members.push((name.clone(), Arc::clone(asset)));
    }
    crate::stack::within_limit(names)?;
    Ok(Value::Asset(Arc::new(Asset::from_members(members))))
}
