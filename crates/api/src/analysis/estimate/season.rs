//! Joins the harvest's model to those of the sizes and the history, and the sizes to the mixture sampler.

use windrow_crop::history::{HistoryError, apply_history};
use windrow_crop::sizes::{
    Component, ForVariety, GradeContract, GradeQuantity, MAX_COMPONENTS, SizeError, SizeInput, SizeModel,
};
use windrow_crop::{Harvest, HarvestPosterior, Measure, Settings, Survey};
use windrow_mcmc::mixture::find_normal_components;
use windrow_sheet::{FieldSheet, Layout};

use crate::context::Progress;
use crate::error::{DataErrorKind, Error, Result};
use crate::input::season::{SeasonTables, Spellings, convert_history_error, list_season_records};
use crate::input::session::Session;
use crate::request::estimate::EstimateRequest;
use crate::result::season::{FactorRecord, SeasonResult};
use crate::words::Words;

/// Estimates the harvest. The contracts on classes are taken out of `settings`.
pub fn estimate_season(
    request: &EstimateRequest,
    tables: &SeasonTables,
    (survey, sheet): (&Survey, &FieldSheet),
    settings: &mut Settings,
    words: &Words,
    session: &mut Session,
) -> Result<(Harvest, SeasonResult)> {
    let contracts = take_grade_contracts(request, tables, survey, settings)?;
    let convert_size_error = |cause| convert_size_error(cause, tables, words);
    let mut posterior =
        HarvestPosterior::fit(survey, settings).map_err(|cause| Error::from_estimate(cause, words))?;
    let blocks = posterior.list_blocks();

    let mut size_model = None;
    if let Some(mut sizes) = tables.build_size_survey(&request.season, sheet, &blocks) {
        session.check_cancelled(Progress::Computing)?;
        sizes.contracts = contracts;
        size_model =
            Some(SizeModel::fit(&sizes, &mut posterior, &find_components).map_err(convert_size_error)?);
    }
    let mut history = None;
    if let Some(table) = &tables.history {
        let records = list_season_records(table, blocks.iter().map(|block| &block.name))?;
        history = Some(apply_history(&records, &mut posterior).map_err(|cause| match cause {
            HistoryError::Estimate(cause) => Error::from_estimate(cause, words),
            cause => convert_history_error(&table.layout.file, cause),
        })?);
    }
    let mut harvest = posterior.summarize().map_err(|cause| Error::from_estimate(cause, words))?;
    let sizes =
        size_model.map(|model| model.apportion(&mut harvest)).transpose().map_err(convert_size_error)?;
    sizes.iter().for_each(|sizes| session.add_warnings(&sizes.warnings));
    history.iter().for_each(|history| session.add_warnings(&history.warnings));
    let factors = FactorRecord::list_for_harvest(&harvest);
    Ok((harvest, SeasonResult { sizes, history, factors }))
}

/// Values that no mixture can be fitted to, such as a handful of fruit, have one component.
fn find_components(values: &[f64]) -> Vec<Component> {
    find_normal_components(values, MAX_COMPONENTS).into_iter().flatten().map(Component::from).collect()
}

/// A contract is on classes if it is in cartons, or if what precedes its `=` is no block or variety.
fn take_grade_contracts(
    request: &EstimateRequest,
    tables: &SeasonTables,
    survey: &Survey,
    settings: &mut Settings,
) -> Result<Vec<ForVariety<GradeContract>>> {
    let in_cartons = request
        .decisions
        .contract
        .iter()
        .filter_map(|stated| Some((stated.block.clone(), stated.value.get_cartons()?)));
    let mut stated =
        Vec::from_iter(in_cartons.map(|(scope, amount)| (scope, amount, GradeQuantity::Cartons)));
    let Some(table) = &tables.grades else {
        let message = "a contract in cartons needs --sizes, and --grades with a carton_kg column";
        return if stated.is_empty() {
            Ok(Vec::new())
        } else {
            Err(Error::invalid_option("contract", message))
        };
    };
    let varieties = Spellings::new(survey.blocks.iter().flat_map(|block| &block.variety));
    let roster_names = survey.roster.iter().flat_map(|roster| roster.block_names());
    let blocks = Spellings::new(survey.blocks.iter().map(|block| &block.name).chain(roster_names));
    let scoped = &mut settings.decisions.scoped_contracts;
    for contract in scoped
        .extract_if(.., |contract| blocks.find(&contract.scope).or(varieties.find(&contract.scope)).is_none())
    {
        let quantity = if contract.value.measure == Measure::Fruit {
            GradeQuantity::Fruit
        } else {
            GradeQuantity::WeightKg
        };
        stated.push((contract.scope, contract.value.value, quantity));
    }
    let grades = Spellings::new(table.grades.iter().map(|grade| &grade.name));
    let parse = |(scope, amount, quantity): (String, f64, GradeQuantity)| {
        let (variety, names) = match scope.split_once(':') {
            _ if grades.find(&scope).is_some() => ("", scope.as_str()),
            None if varieties.find(&scope).is_some() => (scope.as_str(), ""),
            parts => parts.unwrap_or(("", &scope)),
        };
        varieties.scope(
            variety.trim(),
            GradeContract { grades: split_grade_names(names, &grades), amount, quantity },
        )
    };
    Ok(stated.into_iter().map(parse).collect())
}

/// Splits at plus signs, but for those that end a class's name, as in `70-80+80+`.
fn split_grade_names(text: &str, known: &Spellings) -> Vec<String> {
    let (mut names, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let ends = || rest.match_indices('+').map(|(index, _)| index).chain([rest.len()]);
        let end = ends()
            .rfind(|&end| known.find(rest[..end].trim()).is_some())
            .or(ends().next())
            .unwrap_or(rest.len());
        names.push(known.respell(rest[..end].trim()));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    names
}

fn convert_size_error(cause: SizeError, tables: &SeasonTables, words: &Words) -> Error {
    let in_file = |layout: Option<&Layout>, cause: SizeError| {
        Error::in_data(
            layout.map_or("", |layout| &layout.file),
            cause.get_line(),
            DataErrorKind::Sizes(cause.into()),
        )
    };
    let in_option =
        |option, cause: SizeError| Error::invalid_option(option, format!("in --{option}: {cause}"));
    match (cause.get_input(), cause) {
        (_, SizeError::Estimate(cause)) => Error::from_estimate(cause, words),
        (Some(SizeInput::Grades), cause) => in_file(tables.grades.as_ref().map(|table| &table.layout), cause),
        (Some(SizeInput::Relations), cause) => in_option("diameter-weight", cause),
        (Some(SizeInput::GrowthRates), cause) => in_option("growth-rate", cause),
        (Some(SizeInput::HarvestDates), cause) => in_option("harvest-date", cause),
        (Some(SizeInput::Contracts), cause) => in_option("contract", cause),
        (Some(SizeInput::Fruit) | None, cause) => {
            in_file(tables.sizes.as_ref().map(|table| &table.layout), cause)
        }
    }
}
