//! The file of a saved mixture: JSON with a `format` and a `version`.

use std::io::{self, Write};
use std::path::Path;

use serde::Deserialize;
use windrow_mcmc::mixture::{FittedModel, MixtureError};
use windrow_sheet::Source;

use crate::error::{Error, Result};

/// The largest model, of 100 columns and 20 components, takes under 3 MB.
const MAX_MODEL_BYTES: usize = 32 << 20;

/// The keys that every version of the format has.
#[derive(Deserialize)]
struct Preamble {
    format: String,
    version: u64,
}

pub fn write_model(model: &FittedModel, output: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer(&mut *output, model)?;
    writeln!(output)
}

pub fn read_model(source: &Source) -> Result<FittedModel> {
    let path = Path::new(source.name());
    let text = source.read_text(MAX_MODEL_BYTES).map_err(Error::from_io("read", path))?.unwrap_or_default();
    let reason = match serde_json::from_str::<Preamble>(&text) {
        Ok(Preamble { format, version }) if format == FittedModel::FORMAT => {
            match serde_json::from_str(&text) {
                _ if version != u64::from(FittedModel::VERSION) => {
                    MixtureError::ModelVersion { version }.to_string()
                }
                Ok(model) => return Ok(model),
                Err(cause) => format!("the model cannot be read: {cause}"),
            }
        }
        Err(cause) if text.contains(FittedModel::FORMAT) => {
            format!("the model is damaged ({cause}); fit and save it again")
        }
        _ => "it is not a model; give the file that `windrow mixture --save-model` wrote, and then the data"
            .to_owned(),
    };
    Err(Error::in_format(path, None, reason))
}
