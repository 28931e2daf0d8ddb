//! A harvest estimate.

mod breakdown;
mod design;
mod history;
mod overview;
mod section;
mod sentences;
mod sizes;
mod tables;

use windrow_crop::{Measure, Stage};
use windrow_dist::Summary;

use self::breakdown::Breakdown;
use super::View;
use super::cross_check;
use super::layout::columns_sentence;
use super::scale::{Scale, range_label};
use crate::result::estimate::EstimateResult;
use crate::words::capitalised;
use windrow_report::{Column, ReportError, Section, terminal};

/// More blocks than this would push the answer off a screen.
const MAX_TERMINAL_BLOCKS: usize = 12;

impl EstimateResult {
    fn get_scale(&self, measure: Measure) -> Scale {
        Scale::new(measure, &self.words, self.unit)
    }

    /// The farm's net totals, the fruit first.
    fn list_totals(&self) -> Vec<(Scale, Summary)> {
        Scale::all(&self.harvest.farm.net, &self.words, self.unit)
    }

    /// The measure that tables of blocks and the lead chart show.
    fn get_lead_scale(&self) -> Scale {
        self.get_scale(self.harvest.farm.net.headline().map_or(Measure::Fruit, |(measure, _)| measure))
    }

    /// The stage of the net totals: the last one that a factor changes.
    fn get_final_stage(&self) -> Stage {
        self.harvest.factor_stages.last().copied().unwrap_or(Stage::OnTree)
    }

    /// The label of a measure's net totals, as in "Weight (kg), packed".
    fn format_net_label(&self, scale: &Scale) -> String {
        format!("{}, {}", scale.label, self.format_stage(self.get_final_stage()))
    }

    /// The same in brief, as in "Packed (kg)".
    fn format_stage_header(&self, scale: &Scale, stage: Stage) -> String {
        format!("{} ({})", capitalised(&self.format_stage(stage)), scale.unit)
    }

    fn format_stage(&self, stage: Stage) -> String {
        match stage {
            Stage::OnTree => format!("on the {}", self.words.plant.one),
            Stage::Picked => "picked".to_owned(),
            Stage::Packed => "packed".to_owned(),
        }
    }

    fn format_range_label(&self) -> String {
        range_label(self.settings.level)
    }

    fn format_block_table(&self, breakdown: &Breakdown) -> String {
        let blocks = breakdown.get_blocks();
        let is_complete = self.all_blocks || blocks.len() <= MAX_TERMINAL_BLOCKS + 1;
        let shown_count = if is_complete { blocks.len() } else { MAX_TERMINAL_BLOCKS };
        let mut text =
            terminal::format_table(&self.build_terminal_columns(breakdown, &blocks[..shown_count]));
        if !is_complete {
            text += &format!("  and {} more blocks; --all-blocks lists them\n", blocks.len() - shown_count);
        }
        text
    }
}

impl View for EstimateResult {
    fn format_text(&self) -> String {
        let format_table = |columns: Vec<Column>| terminal::format_table(&columns);
        let format_paragraphs = |sentences: Vec<String>| {
            sentences.iter().map(|sentence| terminal::wrap_paragraph(sentence)).collect()
        };
        let mut parts = vec![
            terminal::wrap_paragraph(&self.format_heading()),
            format_table(self.build_terminal_total_columns()),
        ];
        let breakdown = Breakdown::new(self);
        if !self.harvest.varieties.is_empty() {
            parts.push(format_table(self.build_terminal_columns(&breakdown, breakdown.get_varieties())));
        }
        if !self.harvest.blocks.is_empty() {
            parts.push(self.format_block_table(&breakdown));
        }
        parts.extend(self.format_grade_tables());
        parts.push(format_paragraphs(self.format_decisions(&breakdown, false)));
        parts.push(format_paragraphs(self.format_design()));
        if !self.cross_checks.is_empty() {
            parts.push(format_table(cross_check::columns(&self.cross_checks)));
        }
        let background =
            [self.format_classical_estimate(), self.format_assumptions(), self.format_uncertainty_sources()]
                .into_iter()
                .flatten();
        parts.push(format_paragraphs(
            background
                .chain(self.format_size_methods())
                .chain(self.layouts.iter().map(columns_sentence))
                .collect(),
        ));
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn build_section(&self) -> Result<Section, ReportError> {
        self.build_page_section()
    }
}
