//! `cairn explain`: what a type or a function takes and gives, with no browser.

mod page;
mod search;
pub(super) mod skeleton;

use cairn_engine::path::{PropertyPath, Segment};
use cairn_engine::provider::Packages;
use cairn_engine::schema::{ObjectShape, Property, Shape, Signature};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::text::Text;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn explain azure-native:containerservice:Fleet
  cairn explain azure:batch:Pool.startTask.userIdentity
  cairn explain azure-native:app:getJob
  cairn explain storage account")]
pub(crate) struct Args {
    /// A token, perhaps with a property path after a dot; or words to search for
    #[arg(required = true, value_name = "TOKEN[.PROPERTY] | WORD")]
    subject: Vec<String>,
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<()> {
    let packages = context.packages()?;
    let mut text = context.console.result_text();
    match args.subject.as_slice() {
        [subject] if is_token(subject, &packages) => explain(subject, &packages, &mut text)?,
        words => search::list(words, &packages, &mut text)?,
    }
    context.console.show(&text);
    Ok(())
}

fn is_token(subject: &str, packages: &Packages) -> bool {
    subject.contains(':') && packages.of(subject).is_ok() && !subject.ends_with(':')
}

fn explain(subject: &str, packages: &Packages, text: &mut Text) -> Result<()> {
    let (token, path) =
        subject.split_once('.').map_or((subject, None), |(token, path)| (token, Some(path)));
    let package = packages.of(token)?;
    let looks_like_function =
        token.rsplit(':').next().is_some_and(|name| name.starts_with(char::is_lowercase));
    match (package.resource(token, None), package.function(token), path) {
        (Ok(found), _, None) => page::resource(&*found, text),
        (Ok(found), _, Some(path)) => property(&found.schema().signature, token, path, text)?,
        (_, Ok(found), None) => page::function(&*found, text),
        (_, Ok(found), Some(path)) => property(&found.schema().signature, token, path, text)?,
        (_, Err(error), _) if looks_like_function => return Err(error.into()),
        (Err(error), _, _) => return Err(error.into()),
    }
    Ok(())
}

fn property(signature: &Signature, token: &str, path: &str, text: &mut Text) -> Result<()> {
    let parsed: PropertyPath = path
        .parse()
        .map_err(|error| Error::new(format!("`{path}` is not a property path: {error}")))?;
    let names = || {
        parsed.0.iter().filter_map(|step| {
            if let Segment::Key(name) = step { Some(name.as_str()) } else { None }
        })
    };
    let (found, side) = match find(signature, &signature.inputs, names()) {
        Ok(found) => (found, "input"),
        Err(error) => (find(signature, &signature.outputs, names()).map_err(|_| error)?, "output"),
    };
    page::property(&format!("{token}.{path}"), side, found, signature, text);
    Ok(())
}

/// Follows names down from `top`, passing through lists and maps.
fn find<'a>(
    signature: &'a Signature,
    top: &'a ObjectShape,
    names: impl Iterator<Item = &'a str>,
) -> Result<&'a Property> {
    let (mut objects, mut found) = (vec![top], None);
    for name in names {
        if let Some(reason) = objects.iter().find_map(|object| object.refused.get(name)) {
            return Err(Error::new(format!("cairn refuses `{name}`: {reason}")));
        }
        let property = objects.iter().find_map(|object| object.properties.get(name));
        let property = property.ok_or_else(|| {
            let known = objects.iter().flat_map(|object| object.properties.keys());
            Error::new(format!("there is no property `{name}`"))
                .hint("leave it out to list those that there are")
                .or_meant(name, known.map(String::as_str))
        })?;
        objects =
            objects_in(signature, &property.shape).into_iter().map(|(_, object)| object).collect();
        found = Some(property);
    }
    found.ok_or_else(|| Error::new("the path names no property"))
}

/// The objects that a shape is or holds. A union's variants come with their `tag: value`.
fn objects_in<'a>(
    signature: &'a Signature,
    shape: &Shape,
) -> Vec<(Option<String>, &'a ObjectShape)> {
    match shape {
        Shape::Object(object) => {
            signature.objects.get(object.0).map(|it| (None, it)).into_iter().collect()
        }
        Shape::Tagged { tag, variants } => (variants.iter())
            .filter_map(|(value, object)| {
                Some((Some(format!("{tag}: {value}")), signature.objects.get(object.0)?))
            })
            .collect(),
        Shape::List(element) | Shape::Map(element) => objects_in(signature, element),
        Shape::OneOf(shapes) => {
            shapes.iter().flat_map(|shape| objects_in(signature, shape)).collect()
        }
        _ => Vec::new(),
    }
}
