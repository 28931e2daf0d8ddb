//! `grid`: the textbook normal model on fixed grids, from priors to the predicted harvest.

mod model;

use windrow_crop::NormalFit;
use windrow_dist::{Law, Level, NestedLaw, Summary};
use windrow_grid::{Joint, NormalSample};
use windrow_report::Warning;
use windrow_sheet::{FieldSheet, read_field_sheet};
use windrow_sim::{Forecast, Simulation, Streams, TreeLaws, TreePriors};

use self::model::{QuantityModel, build_models};
use super::cross_check::cross_check_by_nuts;
use crate::context::Progress;
use crate::error::{DataErrorKind, Error, Result};
use crate::input::session::Session;
use crate::request::grid::GridRequest;
use crate::result::grid::{GridResult, Quantity, Refit, Update};
use crate::result::simulate::Simulated;

pub fn run(request: &GridRequest, session: &mut Session) -> Result<GridResult> {
    let (simulation, models, level) =
        (request.size.build_simulation()?, build_models(&request.model)?, session.level);
    let sheet = read_field_sheet(
        &session.open_input(&request.data)?,
        &request.reading.get_for_sheet(Vec::new(), &[]),
    )?;
    session.add_warnings(&sheet.warnings);
    session.check_cancelled(Progress::Computing)?;
    let updates =
        models.iter().map(|model| update_grid(model, &sheet, session)).collect::<Result<Vec<_>>>()?;

    let streams = Streams::new(session.seed);
    let forecast = |step: u64, parameters: Vec<[String; 2]>| -> Result<Simulated> {
        let laws = parameters.iter().map(|[mean, sd]| format!("normal({mean},{sd})").parse());
        let laws = laws.collect::<Result<Vec<NestedLaw>, _>>()?;
        let priors = TreePriors { count: laws[0].clone(), weight: laws.get(1).cloned() };
        Ok(Simulated::new(simulation.forecast(streams.child(step), &priors, level)?))
    };
    let known = models.iter().map(|model| Some(model.known?.map(|value| format!("{value:e}"))));
    let known = known.collect::<Option<_>>().map(|values| forecast(1, values)).transpose()?;
    let prior = forecast(2, models.iter().map(|model| model.priors.map(|law| law.to_string())).collect())?;
    let posterior = predict_harvests(&simulation, streams.child(4), &updates, level)?;

    let (mut fits, mut refits) = (Vec::new(), Vec::new());
    for (model, update) in models.iter().zip(&updates) {
        if let Some(priors) = model.cross_check {
            let (fit, refit) = refit_grid(update, priors, level).map_err(|cause| Error::CrossCheck {
                subject: update.quantity.name().to_owned(),
                cause: cause.into(),
            })?;
            fits.push(fit);
            refits.push(refit);
        }
    }
    let cross_checks = cross_check_by_nuts(&fits, session)?;
    let (trees, layout) = (request.size.get_tree_count()?, sheet.layout);
    let result = GridResult { trees, level, updates, known, prior, posterior, refits, cross_checks, layout };
    for (source, harvest) in result.list_harvests() {
        let warnings = harvest.warnings.iter();
        session.warnings.extend(
            warnings.map(|warning| Warning::new(warning.code(), format!("{source} parameters: {warning}"))),
        );
    }
    Ok(result)
}

fn update_grid(model: &QuantityModel, sheet: &FieldSheet, session: &mut Session) -> Result<Update> {
    let QuantityModel { quantity, priors, known, .. } = *model;
    let (name, [mean, sd]) = (quantity.name(), quantity.parameters());
    let value = |tree: &windrow_sheet::SampledTree| match quantity {
        Quantity::Count => tree.count,
        Quantity::Weight => {
            tree.weight_g.or_else(|| Some(1000.0 * tree.yield_kg? / tree.count.filter(|&count| count > 0.0)?))
        }
    };
    let is_partial =
        |tree: &&windrow_sheet::SampledTree| tree.length_m.is_some() || tree.compute_extent() != 1.0;
    if let Some(tree) = sheet.trees.iter().find(is_partial).filter(|_| matches!(quantity, Quantity::Count)) {
        return Err(Error::in_data(&sheet.layout.file, Some(tree.line), DataErrorKind::NotWholeTree));
    }
    let values: Vec<f64> = sheet.trees.iter().filter_map(value).collect();
    if values.is_empty() {
        return Err(Error::in_data(
            &sheet.layout.file,
            None,
            DataErrorKind::QuantityMissing { quantity: name },
        ));
    }
    if let Some(first) = sheet.trees.iter().find(|tree| value(tree).is_none()) {
        let (missing_count, line) = (sheet.trees.len() - values.len(), first.line);
        let message = format!(
            "The {name} is missing for {missing_count} of the trees, first on line {line}. Its grid uses the others."
        );
        session.warnings.push(Warning::new("value-missing", message));
    }
    let posterior = model.grid.update_normal(&mean, &sd, &NormalSample::new(&values)?)?;
    session.add_warnings(&posterior.warnings());
    Ok(Update::new(quantity, values, priors, known, [model.grid.clone(), posterior])?)
}

/// Each harvest draws a mean and its sd as a pair, since they depend on each other.
fn predict_harvests(
    simulation: &Simulation,
    streams: Streams,
    updates: &[Update],
    level: Level,
) -> Result<Simulated> {
    let samplers = updates.iter().map(|update| {
        let [mean, sd] = update.quantity.parameters();
        update.posterior.sampler([&mean, &sd])
    });
    let samplers = samplers.collect::<Result<Vec<_>, _>>()?;
    let harvests = simulation.uncertain(streams, |_, rng| {
        let ([mean, sd], weight) =
            (samplers[0].sample(rng), samplers.get(1).map(|sampler| sampler.sample(rng)));
        let weight = weight.map(|[mean, sd]| Law::normal(mean, sd)).transpose()?;
        Ok(TreeLaws { count: Law::normal(mean, sd)?, weight })
    })?;
    let fruit = Summary::from_draws(&harvests.fruit, level)?;
    let weight = harvests.weight.as_deref().map(|totals| Summary::from_draws(totals, level)).transpose()?;
    Ok(Simulated::new(Forecast { fruit, weight, harvests, warnings: Vec::new() }))
}

/// The posterior under other priors, on a fitted grid: the stated bounds need not suit them.
fn refit_grid(update: &Update, priors: [Law; 2], level: Level) -> Result<(NormalFit, Refit)> {
    let [mean_prior, sd_prior] = priors;
    let posterior = Joint::fit_normal(&mean_prior, &sd_prior, &NormalSample::new(&update.values)?)?;
    let marginals = [posterior.marginal("mean")?, posterior.marginal("sd")?];
    let [mean, sd] = marginals.each_ref().map(|marginal| marginal.summary(level));
    let (quantity, values) = (update.quantity, update.values.clone());
    let fit =
        NormalFit { block: String::new(), quantity: quantity.name(), values, mean_prior, sd_prior, mean, sd };
    Ok((fit, Refit { quantity, priors, marginals }))
}
