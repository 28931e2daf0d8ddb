//! `plan`: which trees to count.

mod farm;
mod pilot;
mod sheet;

use std::path::Path;

use windrow_crop::{Block, Precision, Roster, SampleSize, Variation, trees_needed, trees_needed_with_roster};
use windrow_dist::Level;
use windrow_report::{Warning, number};
use windrow_sheet::{Layout, TableKind};

use self::farm::{estimate_crop_fractions, generate_roster, has_gaps};
use self::pilot::Pilot;
use crate::context::Progress;
use crate::error::{Error, Result};
use crate::files::{get_file_name, is_standard_stream};
use crate::input::blocks::{convert_block, list_stated_blocks, read_blocks};
use crate::input::roster::read_roster;
use crate::input::session::Session;
use crate::request::plan::PlanRequest;
use crate::request::value::get_value;
use crate::result::plan::{Basis, ChosenTree, PlanResult, Sizing};
use crate::words::Words;

pub fn run(request: &PlanRequest, session: &mut Session) -> Result<PlanResult> {
    let (reading, mut layouts) = (&request.reading.files, Vec::new());
    let table = match &request.blocks {
        Some(path) => {
            let options = reading.get_for(Some(TableKind::BlockTable), request.blocks_worksheet.as_deref());
            read_blocks(session, path, &options, false, &mut layouts)?
        }
        None => Vec::new(),
    };
    let blocks: Vec<_> = table.iter().map(convert_block).chain(list_stated_blocks(&request.trees)).collect();
    let (roster, listing) = match read_roster(session, &request.roster, reading)? {
        Some((roster, listing)) => {
            session.add_warnings(&roster.warnings());
            (roster, listing)
        }
        None => generate_roster(&blocks, &table)?,
    };
    layouts.extend(listing.get_layout());
    let options = request.reading.get_for_sheet(roster.block_names().to_vec(), &layouts);
    let read_pilot = |path: &Path| Pilot::read(session, path, &options, &roster, &listing, request.afresh);
    let mut pilot = request.pilot.as_deref().map(read_pilot).transpose()?;
    pilot.iter_mut().for_each(|pilot| pilot.apply_assumptions(&blocks));
    let expected_crop = estimate_crop_fractions(&blocks, &table).filter(|_| pilot.is_none());
    let expected_crops = expected_crop.as_ref().map(|(_, fractions)| fractions.clone()).unwrap_or_default();

    session.check_cancelled(Progress::Computing)?;
    let sizing = get_value(&request.precision)
        .map(|goal| {
            compute_sizing(request, goal, &roster, &blocks, &expected_crops, pilot.as_ref(), session.level)
        })
        .transpose()?;
    let size = match &sizing {
        Some(sizing) => sizing.more.as_ref().map(|more| SampleSize::ByBlock(more.by_block.clone())),
        None => request.sample.as_ref().map(|count| SampleSize::Trees(count.to_usize())),
    };
    let (counted, values) =
        pilot.as_ref().map(|pilot| (pilot.counted.clone(), pilot.values.clone())).unwrap_or_default();
    let selection = size.map(|size| windrow_crop::PlanRequest {
        size,
        counted: counted.clone(),
        pilot: values,
        expected_crops,
        seed: session.seed,
    });
    let plan = selection.map(|selection| windrow_crop::plan(&roster, &selection)).transpose()?;

    let out = request.out.as_deref().filter(|_| plan.is_some());
    if let Some((path, plan)) = out.zip(plan.as_ref()) {
        let is_workbook = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"));
        let table = sheet::build_table(&roster, &listing, plan, pilot.as_ref(), is_workbook)?;
        session.write_output(path, |output| table.write_as(path, output))?;
    }
    layouts.extend(pilot.map(|pilot| pilot.sheet.layout));
    let headers = layouts.iter().flat_map(|layout| &layout.columns).map(|column| column.header.as_str());
    let words = get_value(&request.words).unwrap_or_else(|| Words::from_headers(headers));
    let to_chosen = |&tree: &usize| ChosenTree { tree, labels: listing.get_labels(&roster, tree) };
    let result = PlanResult {
        chosen: plan.iter().flat_map(|plan| &plan.trees).map(to_chosen).collect(),
        blocks: plan.map(|plan| plan.blocks).unwrap_or_default(),
        next_command: out
            .map(|path| format_next_command(request, path, &words, &layouts, !counted.is_empty())),
        roster,
        counted,
        expected_crop,
        has_gaps: has_gaps(&table),
        sizing,
        sheet: out.filter(|path| !is_standard_stream(path)).map(get_file_name),
        words,
        layouts,
    };
    session.warnings.extend(check_block_samples(&result));
    Ok(result)
}

fn compute_sizing(
    request: &PlanRequest,
    goal: Precision,
    roster: &Roster,
    blocks: &[Block],
    expected_crops: &[f64],
    pilot: Option<&Pilot>,
    level: Level,
) -> Result<Sizing> {
    let (has_roster, correlation) = (request.roster.is_given(), get_value(&request.correlation));
    let count_needed = |variation| match has_roster {
        true => trees_needed_with_roster(roster, variation, correlation, goal, level).map(Some),
        false => trees_needed(&roster.block_sizes(), variation, goal, level).map(Some),
    };
    let (basis, more) = match (&request.variation, pilot) {
        (Some(guess), _) => {
            (Basis::Guess(guess.0), count_needed(Variation::GuessWithCrops(guess.0, expected_crops))?)
        }
        (None, Some(pilot)) if pilot.counted.is_empty() => {
            (Basis::Pilot(pilot.values.len()), count_needed(Variation::Pilot(&pilot.values))?)
        }
        (None, Some(_)) if correlation.is_some() => {
            let message =
                "--correlation is for a first sample; the trees of --pilot show it, so leave it out";
            return Err(Error::invalid_option("correlation", message));
        }
        (None, Some(pilot)) => pilot.compute_advice(roster, blocks, goal, level)?,
        (None, None) => {
            let message = format!(
                "how many trees {goal} takes depends on how much they vary; give a filled-in sheet with --pilot, \
                 or a guess such as --variation 50%"
            );
            return Err(Error::invalid_option("precision", message));
        }
    };
    Ok(Sizing { goal, level, basis, has_roster, more })
}

/// Warns of blocks in which too few trees are sampled to estimate a variance.
fn check_block_samples(plan: &PlanResult) -> Option<Warning> {
    const MAX_NAMED: usize = 10;
    let blocks = plan.roster.block_names().iter().zip(&plan.blocks);
    let undersampled = blocks.filter(|(_, block)| block.counted + block.chosen < block.trees.min(2));
    let names: Vec<_> = undersampled.map(|(name, _)| format!("\"{name}\"")).collect();
    let named = names.chunks(MAX_NAMED).next()?;
    let subject = match (plan.has_blocks(), names.len() - named.len()) {
        (false, _) => "all".to_owned(),
        (true, 0) => named.join(", "),
        (true, others) => format!("{} and {others} more blocks", named.join(", ")),
    };
    let needed: usize =
        plan.blocks.iter().map(|block| block.trees.min(2).saturating_sub(block.counted)).sum();
    let message = format!(
        "The plan has fewer than two trees in {subject}, too few to show how they vary. Plan at least {}.",
        number::format_count(needed as u64, "tree", "trees")
    );
    Some(Warning::new("thin-plan", plan.words.adapt(&message)))
}

fn format_next_command(
    request: &PlanRequest,
    sheet: &Path,
    words: &Words,
    layouts: &[Layout],
    keeps_pilot: bool,
) -> String {
    let mut arguments =
        vec![if is_standard_stream(sheet) { "SHEET".into() } else { sheet.display().to_string() }];
    let mut add = |flag: &str, value: String| arguments.extend([flag.to_owned(), value]);
    request.roster.repeat_arguments(&mut add);
    request.trees.iter().for_each(|block| add("--trees", (**block).to_string()));
    request.blocks.iter().for_each(|path| add("--blocks", path.display().to_string()));
    request.blocks_worksheet.iter().for_each(|name| add("--blocks-worksheet", name.clone()));
    request.reading.repeat_arguments(layouts, keeps_pilot, &mut add);
    if *words != Words::default() {
        add("--words", words.to_string());
    }
    let quoted = arguments.iter().map(|argument| shlex::try_quote(argument).unwrap_or(argument.into()));
    format!("windrow estimate {}", quoted.collect::<Vec<_>>().join(" "))
}
