//! The files that a fit can be saved in.

use std::io::{self, Write};

use windrow_mcmc::Draws;
use windrow_mcmc::mixture::{Fit, FittedModel, MixtureError, Predictions};
use windrow_sheet::{AddedCell, EntryError, OutputTable, Tally};

use super::observations::list_observations;
use crate::error::Result;
use crate::input::model::write_model;
use crate::input::session::Session;
use crate::request::mixture::MixtureRequest;

/// Writes `--save-draws` and `--save-model`.
pub fn write_fit_outputs(
    request: &MixtureRequest,
    draws: &Draws,
    model: &FittedModel,
    session: &mut Session,
) -> Result<()> {
    if let Some(path) = &request.save_draws {
        session.write_output(path, |output| build_draws_table(draws).write_as(path, output))?;
    }
    if let Some(path) = &request.save_model {
        session.write_output(path, |output| write_model(model, output))?;
    }
    Ok(())
}

/// The draws in the layout of R's posterior package.
fn build_draws_table(draws: &Draws) -> OutputTable<'_> {
    let iterations = draws.iterations() as i64;
    let indices = 0..draws.chains() as i64 * iterations;
    let numbered = OutputTable::new()
        .integers(".chain", indices.clone().map(|index| index / iterations + 1))
        .integers(".iteration", indices.clone().map(|index| index % iterations + 1))
        .integers(".draw", indices.map(|index| index + 1));
    draws
        .names()
        .iter()
        .zip(draws.columns())
        .fold(numbered, |table, (name, column)| table.numbers(name, column))
}

/// The user's rows, each followed by its likeliest group (0 for the extra zeros) and its chance of each.
pub fn write_memberships(fit: &Fit, tally: &Tally, output: &mut dyn Write) -> io::Result<()> {
    let probabilities =
        fit.memberships(&list_observations(tally).collect::<Vec<_>>()).map_err(io::Error::other)?;
    let groups = fit.groups.len();
    let headers: Vec<String> = ["group".to_owned()]
        .into_iter()
        .chain(list_chance_headers(groups, fit.model.zero_inflated))
        .collect();
    let fill = |entry: usize, cells: &mut [f64]| {
        let likeliest = (0..probabilities.len())
            .max_by(|&a, &b| probabilities[a][entry].total_cmp(&probabilities[b][entry]));
        cells[0] = likeliest.filter(|&class| class < groups).map_or(0.0, |class| (class + 1) as f64);
        cells[1..].iter_mut().zip(&probabilities).for_each(|(cell, class)| *cell = class[entry]);
    };
    tally.annotate(&headers, fill, output)
}

fn list_chance_headers(group_count: usize, has_extra_zeros: bool) -> impl Iterator<Item = String> {
    (1..=group_count)
        .map(|group| format!("chance_{group}"))
        .chain(has_extra_zeros.then(|| "chance_zero".to_owned()))
}

/// The columns that are appended to scored rows.
pub struct MembershipColumns<'a> {
    model: &'a FittedModel,
    has_names: bool,
}

impl<'a> MembershipColumns<'a> {
    pub fn new(model: &'a FittedModel) -> Self {
        Self { model, has_names: model.groups().iter().any(|group| group.name.is_some()) }
    }

    pub fn list_headers(&self) -> Vec<String> {
        let leading = ["group"].into_iter().chain(self.has_names.then_some("group_name")).map(str::to_owned);
        let chances = list_chance_headers(self.model.groups().len(), self.model.has_extra_zeros());
        leading.chain(chances).chain(["log_density", "outlier"].map(str::to_owned)).collect()
    }

    /// Appends a cell for each header and each row. The extra zeros are group 0.
    pub fn append_cells(&self, predictions: &Predictions, cells: &mut Vec<AddedCell<'a>>) {
        let groups = self.model.groups();
        for (row, class) in predictions.groups.iter().enumerate() {
            cells.push(AddedCell::Number(
                class.map_or(f64::NAN, |class| ((class + 1) % (groups.len() + 1)) as f64),
            ));
            let name = class.and_then(|class| groups.get(class)?.name.as_deref());
            cells.extend(self.has_names.then_some(AddedCell::Text(name.unwrap_or_default())));
            let ln_density = Some(predictions.ln_densities[row]).filter(|value| value.is_finite());
            let scores = [ln_density.unwrap_or(f64::NAN), f64::from(predictions.outliers[row])];
            cells.extend(
                predictions.get_probabilities(row).iter().copied().chain(scores).map(AddedCell::Number),
            );
        }
    }
}

pub fn to_entry_error(error: MixtureError) -> EntryError {
    match error {
        MixtureError::Entry { index, kind } => EntryError { index: Some(index), cause: kind.into() },
        other => EntryError { index: None, cause: other.into() },
    }
}
