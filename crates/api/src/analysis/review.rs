//! `review`: a saved forecast beside what was delivered, and the season added to the history.

use std::collections::HashSet;
use std::path::Path;

use windrow_crop::history::{
    Delivery, HistoryError, Review, SeasonRecord, review_forecast, validate_history,
};
use windrow_report::Warning;
use windrow_sheet::{
    DeliveryRow, DeliveryTable, HistoryRow, HistoryTable, Layout, ReadOptions, Role, TableKind, fold_name,
    read_deliveries, read_history,
};

use crate::error::{DataErrorKind, Error, Result};
use crate::files::{get_file_name, is_standard_stream};
use crate::input::saved_forecast::read_saved_forecast;
use crate::input::season::{Spellings, convert_history_error, list_season_records};
use crate::input::session::Session;
use crate::request::review::ReviewRequest;
use crate::request::rules::require;
use crate::result::review::{HistoryUpdate, ReviewResult};

pub fn run(request: &ReviewRequest, session: &mut Session) -> Result<ReviewResult> {
    let saved = read_saved_forecast(session, &request.data, request.forecast.as_deref(), request.stage)?;
    let table = read_deliveries(
        &session.open_input(require("actual", &request.actual)?)?,
        &request.reading.get_for_data(),
    )?;
    session.add_warnings(&table.warnings);
    let (rows, season) = select_season(&table, request.season.as_deref())?;
    let season = season.or(saved.year.map(|year| year.to_string())).unwrap_or_else(|| {
        let year = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).year();
        let message = format!("Neither file names the season, so it is recorded as {year}. Name it with --season if that is wrong.");
        session.warnings.extend(request.history.as_ref().map(|_| Warning::new("season-assumed", message)));
        year.to_string()
    });

    let block_names = Vec::from_iter(saved.forecast.blocks.iter().map(|block| &block.0));
    let spellings = Spellings::new(block_names.iter().copied());
    let varieties = Spellings::new(saved.forecast.varieties.iter().map(|variety| &variety.0));
    let convert = |row: &&DeliveryRow| Delivery {
        line: row.line,
        block: spellings.respell_option(&row.block),
        variety: varieties.respell_option(&row.variety),
        weight_kg: row.weight_kg,
    };
    let review = review_forecast(&saved.forecast, &Vec::from_iter(rows.iter().map(convert)), &season)
        .map_err(|cause| convert_history_error(&table.layout.file, cause))?;
    session.add_warnings(&review.warnings);

    let mut layouts = vec![table.layout.clone()];
    // The file is copied whole, so no row of it is filtered out.
    let options =
        ReadOptions { filters: Vec::new(), ..request.reading.get_for(Some(TableKind::History), None) };
    let history = request
        .history
        .as_ref()
        .map(|path| update_history(session, path, &options, &review, &block_names, &mut layouts));
    Ok(ReviewResult {
        history: history.transpose()?,
        review,
        season,
        level: saved.level,
        stage: saved.has_pack_out.then_some(request.stage),
        layouts,
        unit: request.units.get_unit(),
    })
}

/// The deliveries of one season, and its name if the option or the file gives one.
fn select_season<'a>(
    table: &'a DeliveryTable,
    requested: Option<&str>,
) -> Result<(Vec<&'a DeliveryRow>, Option<String>)> {
    const DAYS_IN_SEASON: i32 = 330;
    let mut rows = Vec::from_iter(&table.deliveries);
    let is_requested = |row: &&DeliveryRow| {
        row.season.as_deref().zip(requested).is_some_and(|(own, name)| fold_name(own) == fold_name(name))
    };
    if rows.iter().any(is_requested) && rows.iter().all(|row| row.season.is_some()) {
        rows.retain(is_requested);
    }
    let last_date = rows.iter().filter_map(|row| row.date).max();
    let is_earlier = |row: &DeliveryRow| {
        row.date.zip(last_date).is_some_and(|(date, last)| (last - date).get_days() > DAYS_IN_SEASON)
    };
    // Crops that are picked all year have one season's name on dates a year apart.
    if let Some(row) = rows.iter().find(|row| {
        row.season != rows[0].season || (row.season.is_none() && requested.is_none() && is_earlier(row))
    }) {
        return Err(Error::in_data(&table.layout.file, Some(row.line), DataErrorKind::SeveralSeasons));
    }
    let season = requested
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(str::to_owned)
        .or(rows[0].season.clone());
    Ok((rows, season.or(last_date.map(|date| date.year().to_string()))))
}

fn update_history(
    session: &mut Session,
    path: &Path,
    options: &ReadOptions,
    review: &Review,
    block_names: &[&String],
    layouts: &mut Vec<Layout>,
) -> Result<HistoryUpdate> {
    if is_standard_stream(path) {
        return Err(Error::invalid_option(
            "history",
            "--history names the file to add the season to, and cannot be -",
        ));
    }
    let table = if session.has_input(path) {
        let table = read_history(&session.open_input(path)?, options)?;
        session.add_file_warnings(&table.layout.file, &table.warnings);
        layouts.push(table.layout.clone());
        table
    } else if path
        .extension()
        .is_none_or(|extension| ["csv", "txt"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
    {
        HistoryTable::create_empty(&get_file_name(path))?
    } else {
        return Err(Error::invalid_option(
            "history",
            "a new history is a CSV file; give --history a name that ends in .csv",
        ));
    };
    let (file, has_blocks) = (&table.layout.file, table.layout.column(Role::Block).is_some());
    let added: &[SeasonRecord] = if has_blocks { &review.records } else { review.farm_record.as_slice() };
    if added.is_empty() {
        return Err(Error::in_data(file, None, DataErrorKind::NothingToRecord));
    }
    let mut records = list_season_records(&table, block_names.iter().copied())?;
    validate_history(&records).map_err(|cause| convert_history_error(file, cause))?;
    let seasons = Spellings::new(table.rows.iter().map(|row| &row.season));
    records.extend(
        added.iter().map(|record| SeasonRecord { season: seasons.respell(&record.season), ..record.clone() }),
    );
    validate_history(&records).map_err(|cause| match cause {
        HistoryError::RepeatedSeason { season, first_line, .. } => {
            Error::in_data(file, Some(first_line), DataErrorKind::SeasonRecorded { season })
        }
        cause => convert_history_error(file, cause),
    })?;

    let convert = |record: &SeasonRecord| HistoryRow {
        line: 0,
        season: record.season.clone(),
        block: record.block.clone(),
        forecast_kg: record.forecast_kg,
        actual_kg: record.actual_kg,
        factors: record.factors.as_ref().map(ToString::to_string),
    };
    session.extend_file(path, &table.append_rows(&Vec::from_iter(added.iter().map(convert)), options)?)?;
    let seasons = records.iter().map(|record| &record.season).collect::<HashSet<_>>().len();
    Ok(HistoryUpdate { file: file.clone(), added_rows: added.len(), seasons })
}
