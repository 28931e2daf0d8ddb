//! A sampling plan: how many trees to count and why, with a map and a sheet to print.

mod maps;

use windrow_crop::BlockPlan;

use super::View;
use super::layout::columns_sentence;
use crate::result::plan::{Basis, CropHint, PlanResult, Sizing};
use crate::words::capitalised;
use windrow_report::number::{format_count, format_integer, format_percent, format_probability};
use windrow_report::{Column, Format, Headline, Part, ReportError, Section, Table, terminal};

/// The most blocks or trees that a terminal lists.
const MAX_LISTED_ROWS: usize = 40;
/// A longer sheet is for a spreadsheet, not for paper.
const MAX_PRINTED_ROWS: usize = 2_000;
const GAP_INSTRUCTION: &str = "Where a position is empty, count the next tree along the row.";

fn format_tree_count(count: usize) -> String {
    format_count(count as u64, "tree", "trees")
}

impl Sizing {
    fn format_reason(&self) -> String {
        let Self { goal, level, basis, has_roster, more } = self;
        let premise = match *basis {
            Basis::Guess(variation) => {
                format!("If trees vary by {} of their mean,", format_percent(variation, 0))
            }
            Basis::Pilot(pilot) => format!("Going by the pilot's {},", format_tree_count(pilot)),
            Basis::Counted(now) if more.is_none() => {
                return format!(
                    "The {level} range is ±{} already, within the {goal} asked for.",
                    format_percent(now, 1)
                );
            }
            Basis::Counted(now) => format!("The trees counted so far give ±{}, and", format_percent(now, 1)),
        };
        let Some(more) = more else { return String::new() };
        let outcome = format!("bring the {level} range within {goal}");
        if more.chance >= 1.0 && more.trees == more.even_chance_trees {
            return format!("{premise} that many will {outcome}.");
        }
        let mut text = format!(
            "{premise} the chance that this many will {outcome} is {}.",
            format_probability(more.chance)
        );
        if more.even_chance_trees < more.trees {
            text +=
                &format!(" With {} it would be about even.", format_integer(more.even_chance_trees as f64));
        }
        if !matches!(basis, Basis::Counted(_)) {
            text += match has_roster {
                true => " That allows for what positions and any covariates usually save.",
                false if more.trees > 50 => " With rows or a roster, fewer usually do.",
                false => "",
            };
        }
        text
    }
}

impl PlanResult {
    fn format_answer(&self) -> Vec<String> {
        let (chosen, all) = (self.chosen.len(), format_integer(self.roster.trees() as f64));
        let headline = match self.counted.len() {
            _ if chosen == 0 => "No more trees need counting.".to_owned(),
            0 if self.has_gaps => {
                format!("Count {} among the {all} planting positions.", format_tree_count(chosen))
            }
            0 => format!("Count {} of the {all}.", format_tree_count(chosen)),
            before => format!(
                "Count {}, to make {} of the {all}.",
                format_count(chosen as u64, "more tree", "more trees"),
                format_integer((before + chosen) as f64)
            ),
        };
        let covariates: Vec<_> =
            self.roster.covariates().iter().map(|known| format!("\"{}\"", known.name)).collect();
        let balance = match covariates.as_slice() {
            [] => String::new(),
            names => format!(" and balanced on {}", names.join(", ")),
        };
        let manner = format!(
            "They are chosen at random, spread over {}{balance}. Count each listed tree, however poor it looks: a bare tree is 0.",
            if self.has_blocks() { "each block" } else { "the field" }
        );
        let allocation = self.expected_crop.as_ref().map(|(hint, _)| {
            let evidence = match hint {
                CropHint::StatedCrop => "the table's figure for its crop",
                CropHint::Area => "its area",
                CropHint::Trees => "its trees and stated assumptions",
            };
            format!("Each block gets trees in proportion to its expected crop, going by {evidence}.")
        });
        let details = [Some(manner), self.has_gaps.then(|| GAP_INSTRUCTION.to_owned()), allocation];
        let sizing = self.sizing.iter().map(Sizing::format_reason);
        [headline]
            .into_iter()
            .chain(sizing)
            .chain(details.into_iter().flatten().filter(|_| chosen > 0))
            .map(|text| self.words.adapt(&text))
            .collect()
    }

    fn build_block_columns(&self, max_rows: usize) -> Vec<Column> {
        let blocks = || self.blocks.iter().take(max_rows);
        let numbers = |header: &str, value: fn(&BlockPlan) -> usize| {
            Column::numbers(header, blocks().map(|block| value(block) as f64), Format::Integer)
        };
        let mut columns = vec![
            Column::text("Block", self.roster.block_names().iter().take(max_rows)),
            numbers(
                &capitalised(if self.has_gaps { "positions" } else { &self.words.plant.many }),
                |block| block.trees,
            ),
        ];
        columns.extend((!self.counted.is_empty()).then(|| numbers("Counted", |block| block.counted)));
        columns.push(numbers("To count", |block| block.chosen));
        columns.extend(self.expected_crop.as_ref().map(|(_, fractions)| {
            Column::numbers("Expected crop", fractions.iter().copied().take(max_rows), Format::Percent(0))
        }));
        let intervals = blocks().map(|block| (block.probability > 0.0).then(|| block.probability.recip()));
        columns.push(Column::numbers(self.words.adapt("One tree in"), intervals, Format::Integer));
        columns
    }

    fn build_chosen_columns(&self) -> Vec<Column> {
        let list_chosen = || self.chosen.iter();
        let mut columns = Vec::new();
        if self.has_blocks() {
            columns.push(Column::text("Block", list_chosen().map(|chosen| self.get_block_name(chosen.tree))));
        }
        for (axis, header) in ["Row", "Position"].into_iter().enumerate() {
            let labels = || list_chosen().map(|chosen| chosen.labels[axis].as_deref());
            if labels().any(|label| label.is_some()) {
                columns.push(Column::preformatted(header, labels().map(Option::unwrap_or_default)));
            }
        }
        columns.push(Column::text(
            capitalised(&self.words.plant.one),
            list_chosen().map(|chosen| self.roster.name(chosen.tree)),
        ));
        columns
    }

    fn build_sheet_part(&self) -> Result<Part, ReportError> {
        let blanks = ["Count", "Mean fruit weight (g)", "Yield (kg)", "Counter", "Date", "Notes"]
            .map(|header| Column::blank(self.words.adapt(header), self.chosen.len()));
        let table = Table::new(
            "field-sheet",
            "In walking order",
            self.build_chosen_columns().into_iter().chain(blanks),
        )?;
        let part = Part::new("Field sheet").on_own_page().text(self.words.adapt(
            "Write each tree's number of fruit, or the weight of its whole crop. Weigh fruit on some or all of the \
             trees. Write 0 for a bare tree, and leave a tree blank only if you could not count it.",
        ));
        let part = if self.has_gaps { part.text(self.words.adapt(GAP_INSTRUCTION)) } else { part };
        let earlier = "Those counted before are not listed here. Keep their figures in the sheet that goes to the estimate.";
        let part = if self.counted.is_empty() { part } else { part.text(earlier) };
        Ok(part.table(if self.chosen.len() <= MAX_PRINTED_ROWS { table.printable() } else { table }))
    }
}

impl View for PlanResult {
    fn format_text(&self) -> String {
        let mut parts =
            vec![self.format_answer().iter().map(|text| terminal::wrap_paragraph(text)).collect::<String>()];
        if self.blocks.len() > 1 {
            let others = self.blocks.len().saturating_sub(MAX_LISTED_ROWS);
            let omission = if others > 0 {
                format!("and {others} more blocks, which --json lists\n")
            } else {
                String::new()
            };
            parts.push(terminal::format_table(&self.build_block_columns(MAX_LISTED_ROWS)) + &omission);
        }
        match &self.next_command {
            _ if self.chosen.is_empty() => {}
            Some(command) => {
                let sheet = self.sheet.as_deref().unwrap_or("The sheet");
                let kept = if self.counted.is_empty() { "" } else { ", followed by those counted before" };
                let text = format!(
                    "{sheet} lists them in walking order{kept}. Fill in count (and weight_g), or yield_kg, then run:"
                );
                parts.push(format!(
                    "{}  {}\n",
                    terminal::wrap_paragraph(&text),
                    terminal::sanitize_text(command)
                ));
            }
            None => {
                parts.extend(
                    (self.sizing.is_none() && self.chosen.len() <= MAX_LISTED_ROWS)
                        .then(|| terminal::format_table(&self.build_chosen_columns())),
                );
                parts.push(terminal::wrap_paragraph(
                    "Add --out sheet.xlsx or sheet.csv for a sheet to fill in, or --report DIR for one to print.",
                ));
            }
        }
        parts.push(
            self.layouts.iter().map(|layout| terminal::wrap_paragraph(&columns_sentence(layout))).collect(),
        );
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        let mut section =
            Section { title: "Sampling plan".into(), answer: self.format_answer(), ..Section::default() };
        if !self.chosen.is_empty() {
            let fraction = format_percent(self.chosen.len() as f64 / self.roster.trees() as f64, 1);
            section.headlines.push(Headline::new(
                "To count",
                self.words.plant.counted(self.chosen.len() as u64),
                format!("{fraction} of all"),
            ));
            let probabilities =
                self.sizing.iter().filter_map(|sizing| Some((sizing.goal, sizing.more.as_ref()?.chance)));
            section.headlines.extend(probabilities.map(|(goal, probability)| {
                Headline::new(
                    format!("Chance of {goal}"),
                    format_probability(probability),
                    "once they are counted",
                )
            }));
            let mut maps = self.build_maps().into_iter();
            section.lead_chart = maps.next();
            if maps.len() > 0 {
                let part = Part::new("More maps")
                    .text(format!("Up to {} blocks are drawn.", maps::MAX_MAPPED_BLOCKS));
                section.parts.push(maps.fold(part, Part::chart));
            }
            if self.blocks.len() > 1 {
                let table = Table::new(
                    "plan-blocks",
                    "How many to count in each block",
                    self.build_block_columns(usize::MAX),
                )?;
                section.parts.push(Part::new("Blocks").table(table));
            }
            section.parts.push(self.build_sheet_part()?);
        }
        section.method = vec![self.words.adapt(
            "Blocks get trees in proportion to their size or expected crop, and to how much their trees vary where a pilot \
             shows it. Within a block, several possible samples swap trees until each is spread evenly and balanced on any \
             covariates. One is then picked at random, so every tree of the block has the same chance.")];
        section.method.extend(self.layouts.iter().map(columns_sentence));
        Ok(section)
    }
}
