//! `estimate`: from a field sheet to the totals of the whole farm.

pub(crate) mod draws;
mod season;

use windrow_crop::{Roster, Settings, Survey};
use windrow_report::Warning;
use windrow_sheet::{FieldSheet, TableKind, fold_name, read_field_sheet};

use self::draws::build_draws_table;
use self::season::estimate_season;
use super::cross_check::cross_check_by_nuts;
use crate::context::Progress;
use crate::error::Result;
use crate::input::blocks::{
    complete_survey, convert_block, list_stated_blocks, read_blocks, reconcile_varieties,
    require_complete_factors, respell_scopes,
};
use crate::input::roster::{Listing, is_identified, list_roster_blocks, read_roster};
use crate::input::sample::build_sample;
use crate::input::season::SeasonTables;
use crate::input::session::Session;
use crate::request::estimate::EstimateRequest;
use crate::request::value::get_value;
use crate::result::estimate::EstimateResult;
use crate::words::Words;

pub fn run(request: &EstimateRequest, session: &mut Session) -> Result<EstimateResult> {
    let (source, reading) = (session.open_input(&request.data)?, &request.reading.files);
    let mut layouts = Vec::new();
    let options = reading.get_for(Some(TableKind::BlockTable), request.farm.blocks_worksheet.as_deref());
    let table_blocks = match &request.farm.blocks {
        Some(path) => read_blocks(session, path, &options, request.roster.is_given(), &mut layouts)?,
        None => Vec::new(),
    };
    let blocks: Vec<_> =
        table_blocks.iter().map(convert_block).chain(list_stated_blocks(&request.farm.trees)).collect();
    let roster = read_roster(session, &request.roster, reading)?;
    layouts.extend(roster.iter().filter_map(|(_, listing)| listing.get_layout()));
    let tables = SeasonTables::read(&request.season, reading, session, &mut layouts)?;
    let roster_blocks = roster.iter().flat_map(|(roster, _)| roster.block_names());
    let block_names = blocks.iter().map(|block| &block.name).chain(roster_blocks).cloned().collect();
    let sheet = read_field_sheet(&source, &request.reading.get_for_sheet(block_names, &layouts))?;
    layouts.insert(0, sheet.layout.clone());
    // The sheet's warnings come before those of the farm's files.
    session.add_warnings(&sheet.warnings);
    session.warnings.rotate_right(sheet.warnings.len());

    let headers = sheet.layout.columns.iter().map(|column| column.header.as_str());
    let words = get_value(&request.words).unwrap_or_else(|| Words::from_headers(headers));
    let unit = request.units.get_unit();
    let (factors, scoped_factors) = request.factors.build_factors()?;
    let mut settings = Settings {
        model: request.model.build_model()?,
        level: session.level,
        seed: session.seed,
        draws: request.model.draws.as_ref().map(|count| count.to_usize()),
        factors,
        scoped_factors,
        fruit_grams: get_value(&request.factors.fruit_weight),
        decisions: request.decisions.build_decisions(unit, &words)?,
    };

    let mut survey = Survey { blocks, sample: build_sample(&sheet, &[], &table_blocks)?, roster: None };
    if let Some((roster, listing)) = roster {
        session.warnings.extend(add_roster(&mut survey, roster, &listing, &sheet)?);
    }
    complete_survey(&request.farm, &mut survey)?;
    reconcile_varieties(&mut survey, &sheet)?;
    respell_scopes(&mut settings, &survey);
    require_complete_factors(&table_blocks, &layouts, &survey, &settings)?;

    session.check_cancelled(Progress::Computing)?;
    let (harvest, season) =
        estimate_season(request, &tables, (&survey, &sheet), &mut settings, &words, session)?;
    if let Some(path) = &request.save_draws {
        session.write_output(path, |output| build_draws_table(&harvest).write_as(path, output))?;
    }
    let cross_checks = if request.model.cross_check {
        cross_check_by_nuts(&harvest.parameters, session)?
    } else {
        Vec::new()
    };
    session.add_warnings(&harvest.warnings);
    session.warnings.iter_mut().for_each(|warning| warning.message = words.adapt(&warning.message));
    let (has_roster, all_blocks) = (survey.roster.is_some(), request.all_blocks);
    let (farm_name, date) = (request.farm_name.clone(), request.date.clone());
    Ok(EstimateResult {
        harvest,
        season,
        settings,
        farm_name,
        date,
        has_roster,
        cross_checks,
        layouts,
        words,
        unit,
        all_blocks,
    })
}

/// If the sheet does not say which trees it has, the roster gives only their number.
fn add_roster(
    survey: &mut Survey,
    roster: Roster,
    listing: &Listing,
    sheet: &FieldSheet,
) -> Result<Option<Warning>> {
    if sheet.trees.iter().any(is_identified) {
        let located = listing.locate(&roster, sheet)?;
        let warning = listing.check_positions(&roster, sheet, &located);
        survey.sample.iter_mut().zip(located).for_each(|(tree, index)| tree.roster_index = Some(index));
        survey.roster = Some(roster);
        return Ok(warning);
    }
    if survey.blocks.iter().all(|block| block.trees.is_none()) {
        for listed in list_roster_blocks(&roster) {
            match survey.blocks.iter_mut().find(|block| fold_name(&block.name) == fold_name(&listed.name)) {
                Some(block) => block.trees = listed.trees,
                None => survey.blocks.push(listed),
            }
        }
    }
    let message = "The sheet does not say which trees were counted, so their positions and covariates are not used. \
                   Add a tree column to narrow the range.";
    Ok(Some(Warning::new("trees-not-located", message)))
}
