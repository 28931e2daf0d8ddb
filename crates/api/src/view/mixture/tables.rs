//! The columns that describe a mixture's groups and its rivals.

use windrow_dist::Summary;
use windrow_mcmc::mixture::{Candidate, Group};

use crate::result::mixture::MixtureResult;
use crate::view::groups::{build_interval_columns, get_interval_format, get_share_format};
use crate::view::scale::range_label;
use windrow_report::Column;
use windrow_report::number::{self, Format};

/// The terminal lists this many of the best candidates.
const MAX_LISTED_CANDIDATES: usize = 3;

/// How a table gives a range.
#[derive(Clone, Copy)]
pub(super) enum Ranges {
    /// In one cell, to fit a terminal.
    Written,
    /// As a column for each end, so that a saved table holds numbers.
    Numbers,
}

impl MixtureResult {
    /// The word for a group's mean.
    pub(super) fn get_centre_name(&self) -> &'static str {
        if self.fit.model.family.is_count() { "Rate" } else { "Mean" }
    }

    /// A row for each group, with the median and range of its share, its mean and its spread.
    pub(super) fn build_group_columns(&self, ranges: Ranges) -> Vec<Column> {
        let (model, groups) = (self.fit.model, &self.fit.groups);
        let names = (1..=groups.len()).map(|group| group.to_string());
        let mut columns =
            vec![Column::text("Group", names.chain(model.zero_inflated.then(|| "zeros".to_owned())))];
        let mut add = |header: &str,
                       get: &dyn Fn(&Group) -> Option<Summary>,
                       zero_summary: Option<&Summary>,
                       format: fn(&Summary) -> Format| {
            let summaries: Vec<_> =
                groups.iter().map(get).chain(model.zero_inflated.then_some(zero_summary.copied())).collect();
            let [medians, lower_ends, upper_ends] =
                build_interval_columns(header, &summaries, self.level, format);
            columns.push(medians);
            match ranges {
                Ranges::Written => {
                    let format_range = |summary: &Summary| {
                        [summary.lower, summary.upper].map(|end| format(summary).apply(end)).join(" to ")
                    };
                    let cells = summaries.iter().map(|summary| {
                        summary.as_ref().map_or_else(|| number::MISSING.to_owned(), format_range)
                    });
                    columns.push(Column::preformatted(range_label(self.level), cells));
                }
                Ranges::Numbers => columns.extend([lower_ends, upper_ends]),
            }
        };
        if groups.len() > 1 || model.zero_inflated {
            add("Share", &|group| Some(group.share), self.get_summary("zero_share"), get_share_format);
        }
        add(self.get_centre_name(), &|group| Some(group.mean), None, get_interval_format);
        match model.family.parameter_names() {
            _ if !model.family.is_count() || !self.has_simple_groups() => {
                add("SD", &|group| Some(group.sd), None, get_interval_format)
            }
            [_, name] => {
                let get_dispersion =
                    |group: &Group| self.get_summary(&format!("{name}[{}]", group.components[0])).copied();
                add(&(name[..1].to_uppercase() + &name[1..]), &get_dispersion, None, get_interval_format);
            }
            _ => {}
        }
        if matches!(ranges, Ranges::Numbers)
            && groups.iter().zip(1..).any(|(group, number)| group.components != [number])
        {
            let list = |group: &Group| {
                group.components.iter().map(usize::to_string).collect::<Vec<_>>().join(" and ")
            };
            columns.push(Column::text(
                "Components",
                groups.iter().map(list).chain(model.zero_inflated.then(String::new)),
            ));
        }
        columns
    }

    pub(super) fn build_boundary_columns(&self) -> Vec<Column> {
        let boundaries = &self.fit.boundaries;
        let summaries: Vec<_> = boundaries.iter().map(|boundary| Some(boundary.summary)).collect();
        let mut columns = vec![
            Column::text("Group below", boundaries.iter().map(|boundary| boundary.groups[0].to_string())),
            Column::text("Group above", boundaries.iter().map(|boundary| boundary.groups[1].to_string())),
        ];
        columns.extend(build_interval_columns("Boundary", &summaries, self.level, get_interval_format));
        columns
    }

    /// Every candidate, best first.
    pub(super) fn rank_candidates(&self) -> Vec<&Candidate> {
        let mut candidates: Vec<_> = self.fit.candidates.iter().collect();
        candidates.sort_by(|a, b| {
            b.probability
                .total_cmp(&a.probability)
                .then((b.log_evidence + b.log_prior).total_cmp(&(a.log_evidence + a.log_prior)))
        });
        candidates
    }

    /// The best few, with the chosen one and the best that has no separate groups wherever those rank.
    pub(super) fn list_leading_candidates(&self) -> Vec<&Candidate> {
        let ranked = self.rank_candidates();
        let single = ranked.iter().position(|candidate| candidate.model.components == 1);
        let is_shown = |(rank, candidate): &(usize, &Candidate)| {
            *rank < MAX_LISTED_CANDIDATES || candidate.chosen || Some(*rank) == single
        };
        ranked.into_iter().enumerate().filter(is_shown).map(|(_, candidate)| candidate).collect()
    }
}

/// A row for each candidate; `is_detailed` adds the figures that only a statistician needs.
pub(super) fn build_candidate_columns(candidates: &[&Candidate], is_detailed: bool) -> Vec<Column> {
    let numbers = |header: &str, format, figure: fn(&Candidate) -> Option<f64>| {
        Column::numbers(header, candidates.iter().map(|candidate| figure(candidate)), format)
    };
    let family = |Candidate { model, .. }: &&Candidate| {
        let spreads = if model.equal_spreads && model.components > 1 { ", equal spreads" } else { "" };
        format!(
            "{} {}{spreads}{}",
            model.components,
            model.family.display_name(),
            if model.zero_inflated { ", zeros" } else { "" }
        )
    };
    let mut columns = vec![
        numbers("Groups", Format::Integer, |candidate| Some(candidate.groups as f64)),
        Column::text("Components", candidates.iter().map(family)),
        numbers("Chance", Format::Probability, |candidate| Some(candidate.probability)),
        numbers(if is_detailed { "Log prior" } else { "Prior" }, Format::Decimals(1), |candidate| {
            Some(candidate.log_prior)
        }),
        numbers(if is_detailed { "Log evidence" } else { "Evidence" }, Format::Decimals(1), |candidate| {
            Some(candidate.log_evidence)
        }),
    ];
    if is_detailed {
        columns.push(numbers("Its error", Format::Decimals(2), |candidate| candidate.log_evidence_error));
        columns
            .push(numbers("Log-likelihood", Format::Decimals(2), |candidate| Some(candidate.log_likelihood)));
    }
    columns.push(Column::text(
        "Choice",
        candidates.iter().map(|candidate| if candidate.chosen { "chosen" } else { "" }),
    ));
    columns
}
