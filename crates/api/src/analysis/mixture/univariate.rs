//! `mixture` with one column.

use windrow_mcmc::mixture::{self, FittedModel, Priors, Settings};
use windrow_sheet::{Role, read_tally};

use super::observations::{build_observations, locate_error};
use super::outputs::{write_fit_outputs, write_memberships};
use super::predict::DEFAULT_HEADER;
use crate::context::Progress;
use crate::error::Result;
use crate::input::session::Session;
use crate::request::mixture::MixtureRequest;
use crate::request::value::{Count, get_value};
use crate::result::mixture::MixtureResult;

pub fn run(request: &MixtureRequest, session: &mut Session) -> Result<MixtureResult> {
    let settings = build_settings(request, session)?;
    let tally = read_tally(&session.open_input(&request.data)?, &request.reading.get_for_data())?;
    let data = build_observations(&tally)?;
    let fit = mixture::fit_with_progress(&data, &settings, &|progress| {
        session.report_progress(Progress::Mixture(progress))
    })
    .map_err(|error| locate_error(error, &tally.layout, &tally.lines))?;
    session.add_warnings(&tally.warnings);
    session.add_warnings(&fit.warnings);

    if let Some(path) = &request.memberships {
        session.write_output(path, |output| write_memberships(&fit, &tally, output))?;
    }
    let header = tally.layout.column(Role::Value).map(|column| column.header.clone());
    let header = header.filter(|header| !header.is_empty() && header != DEFAULT_HEADER);
    let model = FittedModel::from_univariate(&fit, header.as_deref().unwrap_or(DEFAULT_HEADER));
    write_fit_outputs(request, &fit.draws, &model, session)?;
    Ok(MixtureResult {
        fit,
        model,
        data,
        label: request.label.clone().or(header).unwrap_or_else(|| "Value".to_owned()),
        level: session.level,
        truth: request.truth.iter().map(|group| **group).collect(),
        truncation: get_value(&request.truncation),
        layout: tally.layout,
        has_warnings: !session.warnings.is_empty(),
    })
}

/// Rejects what it can before any data are read.
fn build_settings(request: &MixtureRequest, session: &Session) -> Result<Settings> {
    let mut priors = Priors::default();
    for prior in &request.prior {
        priors.set(&prior.name.to_lowercase(), prior.value)?;
    }
    let settings = Settings {
        family: get_value(&request.family),
        components: get_value(&request.components).map(Count::to_usize),
        max_components: get_value(&request.max_components)
            .map_or(Settings::DEFAULT_MAX_COMPONENTS, Count::to_usize),
        truncation: request.truncation.as_ref().map(|range| (range.lower, range.upper)),
        equal_spreads: request.equal_spreads,
        zero_inflated: request.zero_inflated,
        priors,
        chains: request.chains.0,
        draws: get_value(&request.draws).map(Count::to_usize),
        level: session.level,
        seed: session.seed,
    };
    settings.check()?;
    Ok(settings)
}
