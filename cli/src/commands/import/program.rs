//! The file that an import's declarations go into.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_engine::deployment::Source;
use cairn_engine::edit::Document;
use cairn_engine::import::Import;
use cairn_engine::load::LoadOptions;

use crate::context::{Context, Workspace};
use crate::error::{Error, Result};
use crate::sources::Overlay;

const SECTION: &str = "resources";

pub(super) struct Program {
    options: LoadOptions,
    /// The stack's own file, which need not exist yet.
    path: PathBuf,
    out: Option<PathBuf>,
    /// The file to save, with its path.
    edited: Option<(PathBuf, Document)>,
    /// The included files in which a literal has become a reference.
    linked: BTreeMap<PathBuf, Document>,
}

impl Program {
    /// Loads the stack. Where there is none, it is an empty one in the file that would be made.
    pub(super) fn open<'a>(
        context: &'a Context,
        out: Option<&Path>,
    ) -> Result<(Workspace<'a>, Self)> {
        let options = context.load_options()?;
        let found = context.workspace()?;
        let workspace = match &found.stack.program_file {
            _ if found.stack.is_read => found,
            existing => {
                // A Pulumi.yaml for another language stays as it is.
                let usual = if existing.is_some() { "cairn.yaml" } else { "Pulumi.yaml" };
                let path = options.file.clone().unwrap_or_else(|| usual.into());
                let files =
                    Source::Other(Arc::new(Overlay { path: path.clone(), text: String::new() }));
                let empty = (!path.exists()).then(|| found.reloaded(&options, files));
                let rejected = || context.console.rejected(found.stack, &found.stack.diagnostics);
                empty.filter(|empty| empty.stack.is_read).ok_or_else(rejected)?
            }
        };
        let path = workspace.stack.program_file.clone().unwrap_or_default();
        Ok((
            workspace,
            Self {
                options,
                path,
                out: out.map(Path::to_owned),
                edited: None,
                linked: BTreeMap::new(),
            },
        ))
    }

    /// Adds the declarations in memory, and gives the stack as it is with them. With `--out`,
    /// that is the stack once they have been pasted in.
    pub(super) fn declare<'a>(
        &mut self,
        import: &Import,
        workspace: &Workspace<'a>,
    ) -> Result<Workspace<'a>> {
        let declarations = &import.declarations;
        let append = |path: &Path| {
            let mut document = Document::open(path)?;
            document.append(SECTION, declarations).map(|()| document)
        };
        let way_out = "write the declarations to a new file with --out FILE";
        let path = self.out.as_ref().unwrap_or(&self.path);
        let mut document = append(path).map_err(|error| Error::from(error).hint(way_out))?;
        for link in import.links.iter().filter(|_| self.out.is_none()) {
            let is_written = match self.linked.get(&link.file) {
                _ if link.file == self.path => link.write(&mut document),
                known => {
                    let mut other =
                        known.cloned().map_or_else(|| Document::open(&link.file), Ok)?;
                    let is_written = link.write(&mut other);
                    self.linked.extend(is_written.then(|| (link.file.clone(), other)));
                    is_written
                }
            };
            if is_written {
                workspace
                    .context
                    .console
                    .print(format!("{}.{} becomes {}", link.key, link.path, link.expression));
            }
        }
        let pasted = self.out.as_ref().and_then(|_| append(&self.path).ok());
        let text = pasted.as_ref().unwrap_or(&document).text().to_owned();
        self.edited = (!declarations.is_empty()).then(|| (path.clone(), document));
        Ok(workspace.reloaded(
            &self.options,
            Source::Other(Arc::new(Overlay { path: self.path.clone(), text })),
        ))
    }

    /// Writes the declarations, if there are any, and says where.
    pub(super) fn save(&self) -> Result<Option<&Path>> {
        let Some((path, document)) = &self.edited else { return Ok(None) };
        document.save()?;
        self.linked.values().try_for_each(Document::save)?;
        Ok(Some(path))
    }
}
