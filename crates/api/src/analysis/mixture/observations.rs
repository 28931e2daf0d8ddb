//! The rows of a file as a mixture's observations.

use windrow_mcmc::mixture::{Censoring, MixtureError, Observation, Observations, Size};
use windrow_sheet::{Bound, Entry, Layout, Role, Tally};

use crate::error::{DataErrorKind, Error, Result};

pub fn build_observations(tally: &Tally) -> Result<Observations> {
    Observations::new(list_observations(tally), get_size(&tally.layout)?)
        .map_err(|error| locate_error(error, &tally.layout, &tally.lines))
}

/// Whether the file has exposures, trials or neither.
pub fn get_size(layout: &Layout) -> Result<Size> {
    match (layout.column(Role::Exposure), layout.column(Role::Trials)) {
        (None, None) => Ok(Size::None),
        (Some(_), None) => Ok(Size::Exposure),
        (None, Some(_)) => Ok(Size::Trials),
        (Some(_), Some(_)) => Err(Error::in_data(&layout.file, None, DataErrorKind::ExposureWithTrials)),
    }
}

pub fn list_observations(tally: &Tally) -> impl Iterator<Item = Observation> {
    let has_size = tally.exposures.is_some() || tally.trials.is_some();
    tally.frequencies.iter().enumerate().map(move |(index, &frequency)| {
        let observation = to_observation(&tally.get_entry(index));
        Observation { frequency, size: if has_size { observation.size } else { 1.0 }, ..observation }
    })
}

/// One row, whose size is 0 if the file has neither exposures nor trials.
pub fn to_observation(entry: &Entry) -> Observation {
    let censoring = match entry.bound {
        Bound::Exact => Censoring::None,
        Bound::Below => Censoring::Below,
        Bound::AtMost => Censoring::AtMost,
        Bound::AtLeast => Censoring::AtLeast,
        Bound::Above => Censoring::Above,
        Bound::UpTo(upper) => Censoring::UpTo(upper),
    };
    Observation::new(entry.value).censored(censoring).out_of(entry.exposure.max(entry.trials))
}

/// Names the file, and the line if one entry is at fault. `lines` has the line of each entry.
pub fn locate_error(error: MixtureError, layout: &Layout, lines: &[u64]) -> Error {
    let line = match error {
        MixtureError::Cancelled => return Error::Cancelled,
        MixtureError::Entry { index, .. } => lines.get(index).copied(),
        _ => None,
    };
    Error::in_data(&layout.file, line, DataErrorKind::Mixture(error))
}
