//! A mixture in sentences.

use windrow_dist::Summary;
use windrow_mcmc::mixture::{Boundary, Censoring, Group, Heaping, MixtureWarning, Size};

use crate::result::mixture::MixtureResult;
use crate::view::chains::{describe_convergence, format_run_length};
use crate::view::groups::format_share;
use crate::view::layout::columns_sentence;
use windrow_report::{Headline, number};

/// More groups than this would crowd the top of the page.
const MAX_HEADLINES: usize = 4;

pub(super) const GROUP_RULE: &str = "Components describe the shape of the data, and several may make one group. \
    They are separate groups if the data show a trough between them, or if one plain component for each fits far \
    better than any single population. More groups are reported only at odds of 3 to 1 or better.";

pub(super) const COMPARISON: &str = "A model's chance is its posterior probability among those compared. It \
    follows from the sum of the log evidence, which is the likelihood averaged over the parameters, and the log \
    prior, which favours few components and plain families. Of the models with the reported number of groups, the \
    simplest within a factor of 3 of the best is chosen.";

/// The probability of more components from which one group is said to be possibly several.
const MIN_OVERLAP_PROBABILITY: f64 = 0.2;
/// With a lower predictive p-value, the data are not said to look like the model, even if the check passes.
const MIN_CONSISTENT_P_VALUE: f64 = 0.05;
/// The fraction of misplaced rows up to which a difference is called slight.
const MAX_SLIGHT_MISPLACED: f64 = 0.05;
/// The sentences list at most this many boundaries.
const MAX_LISTED_BOUNDARIES: usize = 4;

/// The median, to the digits that the interval leaves.
fn format_median(summary: &Summary) -> String {
    number::format_rounded(summary.median, (summary.upper - summary.lower) / 2.0)
}

impl MixtureResult {
    pub(super) fn format_answer(&self) -> String {
        let (model, count) = (self.fit.model, self.fit.groups.len());
        let values = number::format_count(self.data.rows().round() as u64, "value", "values");
        let (family, zeros) =
            (model.family.display_name(), if model.zero_inflated { " and extra zeros" } else { "" });
        let groups = match (count, self.has_simple_groups()) {
            (1, true) => format!("one {family} group{zeros}"),
            (_, true) => format!(
                "{count} {family} groups{}{zeros}",
                if model.equal_spreads { " of equal spread" } else { "" }
            ),
            (1, false) => format!("one group, described by {} components{zeros}", model.components),
            (_, false) => format!("{count} groups, described by {} components{zeros}", model.components),
        };
        let finding = match (self.fit.group_probabilities.is_empty(), count) {
            (true, _) => "were fitted as",
            (false, 1) => "show no clear sign of separate groups, and are taken as",
            (false, _) => "fall into",
        };
        let several_components =
            self.fit.candidates.iter().filter(|candidate| candidate.model.components > 1);
        let may_overlap = count == 1
            && (model.components > 1
                || several_components.map(|candidate| candidate.probability).sum::<f64>()
                    > MIN_OVERLAP_PROBABILITY);
        let overlap = if may_overlap {
            " The data cannot tell one group of this shape from overlapping ones."
        } else {
            ""
        };
        let caution = if self.has_warnings { " See the warnings." } else { "" };
        format!(
            "The {values} {finding} {groups}{}.{overlap}{caution}",
            self.describe_centres().unwrap_or_default()
        )
    }

    /// Why the model with the highest chance was not chosen, if it was not.
    pub(super) fn explain_selection(&self) -> Option<&'static str> {
        let (leader, chosen) = (*self.rank_candidates().first().filter(|best| !best.chosen)?, self.fit.model);
        Some(
            if leader.model.family != chosen.family
                && self.fit.warnings.contains(&MixtureWarning::OneWiderGroup)
            {
                "The leading model is not of the stated family, and is listed as a check."
            } else if leader.groups != self.fit.groups.len() {
                "The number of groups is decided by all the models together, and the leading one has another."
            } else if chosen.complexity() < leader.model.complexity() {
                "A simpler model is chosen unless the best is over 3 times as probable."
            } else {
                "The leading model was passed over because data simulated from it hardly look like these."
            },
        )
    }

    /// `: 47% with rate 3.04 and 53% with rate 9.97`, if there are few enough groups to say it in a breath.
    fn describe_centres(&self) -> Option<String> {
        let describe = |group: &Group| {
            format!("with {} {}", self.get_centre_name().to_lowercase(), format_median(&group.mean))
        };
        let with_share = |group: &Group| format!("{} {}", format_share(&group.share), describe(group));
        match &self.fit.groups[..] {
            [only] if self.fit.model.zero_inflated => {
                Some(format!(": {}, and the rest always zero", with_share(only)))
            }
            [only] => Some(format!("{} {}", if self.has_simple_groups() { "" } else { "," }, describe(only))),
            [first, last] => Some(format!(": {} and {}", with_share(first), with_share(last))),
            [first, second, last] => {
                Some(format!(": {}, {} and {}", with_share(first), with_share(second), with_share(last)))
            }
            _ => None,
        }
    }

    /// The chance of the reported number of groups, and of any other that is at least 1%.
    pub(super) fn describe_group_counts(&self) -> Option<String> {
        let (probabilities, reported) = (&self.fit.group_probabilities, self.fit.groups.len());
        let others = (1..)
            .zip(probabilities)
            .filter(|&(count, &probability)| count != reported && probability >= 0.01);
        let others: String = others
            .map(|(count, &probability)| format!("; of {count}, {}", number::format_probability(probability)))
            .collect();
        Some(format!(
            "The chance of {} is {}{others}.",
            number::format_count(reported as u64, "group", "groups"),
            number::format_probability(*probabilities.get(reported - 1)?)
        ))
    }

    pub(super) fn describe_boundaries(&self) -> Option<String> {
        let describe = |Boundary { summary, groups }: &Boundary| {
            format!(
                "group {} from {} ({})",
                groups[1],
                format_median(summary),
                number::format_range(summary.lower, summary.upper)
            )
        };
        let boundaries =
            Some(&self.fit.boundaries).filter(|all| (1..=MAX_LISTED_BOUNDARIES).contains(&all.len()))?;
        let changes: Vec<String> = boundaries.iter().map(describe).collect();
        Some(format!("Group {} is the likeliest, then {}.", boundaries[0].groups[0], changes.join(", then ")))
    }

    /// Heaping, censoring and truncation, if the data have any.
    pub(super) fn describe_recording(&self) -> Option<String> {
        let describe_step = |heaping: &Heaping| {
            format!(
                "{} ({})",
                number::format_plain(heaping.step),
                number::format_percent(heaping.fraction, 0)
            )
        };
        let steps: Vec<String> = self.fit.heaping.iter().map(describe_step).collect();
        let heaping = (!steps.is_empty())
            .then(|| format!("Some values are rounded to multiples of {}.", steps.join(", ")));
        let bounded = self.data.distinct().iter().filter(|row| row.censoring != Censoring::None);
        let bounded_count = bounded.map(|row| row.frequency).sum::<f64>().round() as u64;
        let censoring = (bounded_count > 0).then(|| {
            format!(
                "{} known only by a class or a bound.",
                number::format_count(bounded_count, "value is", "values are")
            )
        });
        let truncation = self.truncation.map(|_| {
            "Means and sds are those before truncation, and shares are of the recorded rows.".to_owned()
        });
        let sentences: Vec<String> = [heaping, censoring, truncation].into_iter().flatten().collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    pub(super) fn describe_truth(&self) -> Option<String> {
        let groups: Vec<_> = self
            .iterate_true_groups()
            .map(|(share, law)| format!("{} {law}", number::format_percent(share, 1)))
            .collect();
        (!groups.is_empty()).then(|| format!("The true mixture is stated to be {}.", groups.join(" and ")))
    }

    pub(super) fn list_headlines(&self) -> Vec<Headline> {
        if self.fit.groups.len() > MAX_HEADLINES {
            return Vec::new();
        }
        let create_headline = |(group, name): (&Group, String)| {
            Headline::new(
                format!("{name}, {} of the values", format_share(&group.share)),
                format!("{} {}", self.get_centre_name(), format_median(&group.mean)),
                format!("{} range {}", self.level, number::format_range(group.mean.lower, group.mean.upper)),
            )
        };
        self.fit.groups.iter().zip(self.list_class_names()).map(create_headline).collect()
    }

    /// What the parameters mean.
    pub(super) fn describe_parameters(&self) -> String {
        let rate = match self.data.size() {
            Size::None => "its rate is its mean count",
            Size::Exposure => "its rate is its mean count for one unit of exposure",
            Size::Trials => "its rate is its chance of success in one trial",
        };
        let family = self.fit.model.family;
        let rate = if family.is_count() { format!(", and {rate}") } else { String::new() };
        format!(
            "Groups are numbered in rising order of their mean. A group's share is its part of the population{rate}. {}",
            family.description()
        )
    }

    pub(super) fn describe_fit(&self) -> String {
        let check = &self.fit.check;
        if let Some(value) = check.outlier {
            return format!(
                "The value {} is all but impossible under this model.",
                number::format_plain(value)
            );
        }
        let p = if check.p_value < 0.001 {
            "< 0.001".to_owned()
        } else {
            format!("= {}", number::format_significant(check.p_value, 2))
        };
        if check.fits && check.p_value < MIN_CONSISTENT_P_VALUE {
            return format!(
                "The data differ {} from this model (p {p}): it misplaces {} of them.",
                if check.misplaced <= MAX_SLIGHT_MISPLACED { "slightly" } else { "somewhat" },
                number::format_percent(check.misplaced, 1)
            );
        }
        let likeness = if check.fits { "look like" } else { "do not look like" };
        format!("The data {likeness} data simulated from this model (p {p}).")
    }

    pub(super) fn describe_chains(&self) -> String {
        describe_convergence(self.fit.converged, &self.fit.draws, &self.fit.parameters)
    }

    pub(super) fn describe_method(&self) -> Vec<String> {
        let sampler = format!(
            "A finite mixture of {} distributions, sampled by Markov chain Monte Carlo in {}. Each draw's components \
             are relabelled before it is summarised, and ranges are equal-tailed.",
            self.fit.model.family.display_name(),
            format_run_length(&self.fit.draws),
        );
        let priors = self.fit.priors.iter().map(|prior| {
            format!("{}: {} ({})", prior.name, prior.law, if prior.stated { "stated" } else { "default" })
        });
        let priors = format!("Priors of the components. {}.", priors.collect::<Vec<_>>().join("; "));
        let rounding = self.fit.rounding.map(|step| {
            format!("The values are taken as rounded to the nearest {}.", number::format_plain(step))
        });
        [sampler, priors]
            .into_iter()
            .chain(rounding)
            .chain(self.describe_recording())
            .chain([columns_sentence(&self.layout)])
            .collect()
    }
}
