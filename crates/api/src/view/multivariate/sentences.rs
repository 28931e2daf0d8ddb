//! A mixture of several columns in sentences.

use windrow_report::{Headline, number};

use crate::result::multivariate::{MIN_CONFIDENT_PROBABILITY, MultivariateResult};
use crate::view::chains::{describe_convergence, format_run_length};
use crate::view::groups::{format_share, get_share_format};
use crate::view::scale::range_label;

/// With more groups than this, the answer and the headlines do not list them.
const MAX_LISTED_GROUPS: usize = 4;
const MAX_LISTED_COLUMNS: usize = 12;
/// A number of groups with a lower probability is not mentioned.
const MIN_LISTED_PROBABILITY: f64 = 0.01;

pub(super) const GROUP_RULE: &str = "Components describe the shape of the data, and several may make one group. They \
    are separate groups if, along the line that best tells them apart, they lie far apart and fit the rows better \
    than any single population does. More groups are reported only at odds of 3 to 1 or better.";

fn list_names(names: &[String]) -> String {
    let mut listed: Vec<String> =
        names.iter().take(MAX_LISTED_COLUMNS).map(|name| format!("\"{name}\"")).collect();
    listed.extend(
        (names.len() > MAX_LISTED_COLUMNS).then(|| format!("and {} more", names.len() - MAX_LISTED_COLUMNS)),
    );
    listed.join(", ")
}

impl MultivariateResult {
    /// Each group's label, or else `Group 1`, `Group 2` and so on.
    pub(super) fn list_group_names(&self) -> Vec<String> {
        let groups = self.fit.groups.iter().zip(1..);
        groups
            .map(|(group, number)| {
                group
                    .name
                    .as_ref()
                    .map_or_else(|| format!("Group {number}"), |name| format!("{number} ({name})"))
            })
            .collect()
    }

    pub(super) fn format_answer(&self) -> String {
        let fit = &self.fit;
        let format_count =
            |count: usize, singular, plural| number::format_count(count as u64, singular, plural);
        let shares: Vec<String> = (fit.groups.iter())
            .map(|group| {
                format_share(&group.share)
                    + &group.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default()
            })
            .collect();
        let listing = match &shares[..] {
            [others @ .., last] if (2..=MAX_LISTED_GROUPS).contains(&shares.len()) => {
                format!(": {} and {last}", others.join(", "))
            }
            _ => String::new(),
        };
        format!(
            "The {} of {} form {}{listing}.",
            format_count(fit.row_count, "row", "rows"),
            format_count(fit.column_names.len(), "column", "columns"),
            format_count(fit.groups.len(), "group", "groups"),
        )
    }

    pub(super) fn list_headlines(&self) -> Vec<Headline> {
        let groups = self.fit.groups.iter().zip(self.list_group_names());
        let shown = groups.filter(|_| (2..=MAX_LISTED_GROUPS).contains(&self.fit.groups.len()));
        shown
            .map(|(group, name)| {
                let [lower, upper] = [group.share.lower, group.share.upper]
                    .map(|end| get_share_format(&group.share).apply(end));
                Headline::new(
                    name,
                    format_share(&group.share),
                    format!("{}: {lower} to {upper}", range_label(self.level)),
                )
            })
            .collect()
    }

    pub(super) fn describe_group_counts(&self) -> Option<String> {
        let listed = self
            .fit
            .group_probabilities
            .iter()
            .zip(1..)
            .filter(|(probability, _)| **probability >= MIN_LISTED_PROBABILITY);
        let phrases: Vec<String> = listed
            .map(|(&probability, count)| {
                format!(
                    "{} for {}",
                    number::format_probability(probability),
                    number::format_count(count, "group", "groups")
                )
            })
            .collect();
        (!phrases.is_empty()).then(|| format!("The chance is {}.", phrases.join(", ")))
    }

    pub(super) fn describe_model(&self) -> String {
        let model = &self.fit.model;
        let noun = if model.components == 1 { "component" } else { "components" };
        let components = match model.degrees_of_freedom {
            Some(degrees) => {
                format!("{} Student t {noun} with {degrees} degrees of freedom.", model.components)
            }
            None => format!("{} normal {noun}.", model.components),
        };
        match &model.skewed_columns[..] {
            [] => components,
            names => format!("{components} Transformed to remove a skew: {}.", list_names(names)),
        }
    }

    pub(super) fn describe_doubtful_rows(&self) -> String {
        let has_labels = self.fit.groups.iter().any(|group| group.name.is_some());
        format!(
            "{} doubtful: unlike any group{} or under {} sure of their own.",
            number::format_count(self.doubtful_count as u64, "row is", "rows are"),
            if has_labels { ", unlike their label," } else { "," },
            number::format_percent(MIN_CONFIDENT_PROBABILITY, 0)
        )
    }

    pub(super) fn describe_chains(&self) -> String {
        describe_convergence(self.fit.converged, &self.fit.draws, &self.fit.parameters)
    }

    pub(super) fn describe_data(&self) -> String {
        let (fit, layout) = (&self.fit, &self.layout);
        let label = layout.column(windrow_sheet::Role::Label);
        let sentences = [
            Some(format!("From {}, fitted {}.", layout.file, list_names(&fit.column_names))),
            label.map(|column| format!("Labels are from \"{}\".", column.header)),
            (fit.missing_cell_count > 0).then(|| {
                format!(
                    "{} missing.",
                    number::format_count(fit.missing_cell_count as u64, "cell is", "cells are")
                )
            }),
            (!layout.filtered_columns.is_empty())
                .then(|| format!("Rows chosen by: {}.", list_names(&layout.filtered_columns))),
            (!layout.ignored_columns.is_empty())
                .then(|| format!("Ignored: {}.", list_names(&layout.ignored_columns))),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    pub(super) fn describe_method(&self) -> String {
        let subsample = match self.fit.sampled_row_count {
            count if count < self.fit.row_count => format!(
                " Models were compared and chains run on {} of the rows. The estimates are those of all rows, and the \
                 ranges are scaled to their number.",
                number::format_integer(count as f64)
            ),
            _ => String::new(),
        };
        format!(
            "A hierarchical prior pulls the components' covariances towards a common one. They were drawn by Gibbs \
             sampling in {}, and each draw was relabelled by the rows that its components hold.{subsample}",
            format_run_length(&self.fit.draws)
        )
    }
}
