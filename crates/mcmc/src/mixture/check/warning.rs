//! Reasons to doubt a fit.

use std::fmt;

use crate::mixture::settings::Settings;
use crate::warning::ConvergenceWarning;

/// A reason to doubt a fit; its text says what to do. Groups are numbered from 1.
#[derive(Clone, Debug, PartialEq)]
pub enum MixtureWarning {
    /// The chains' diagnostics are poor.
    Convergence(ConvergenceWarning),
    /// The run stopped at its cap before reaching its targets.
    Capped {
        /// Draws in each chain.
        draws: usize,
    },
    /// The rows are too few for the data to outweigh the priors.
    FewRows {
        /// The number of rows.
        rows: u64,
    },
    /// Another number of groups is about as probable.
    CloseCall {
        /// The number that is reported.
        groups: usize,
        /// The most probable other number.
        rival: usize,
        /// The rival's posterior probability.
        probability: f64,
    },
    /// Poisson or binomial components were asked for, but one of a family with a free spread does as well.
    OneWiderGroup,
    /// Fewer groups than were stated have more evidence.
    FewerSuffice {
        /// The number with the most.
        components: usize,
    },
    /// The maximum number of groups that are tried gave the best fit.
    SearchLimit {
        /// That number.
        components: usize,
    },
    /// Two groups overlap so much that their draws mix.
    Indistinct {
        /// The pair.
        groups: (usize, usize),
    },
    /// A group of measurements is one value repeated.
    Spike {
        /// The group.
        group: usize,
    },
    /// A value lies between the steps to which nearly all others were rounded.
    StrayValue {
        /// The least such value.
        value: f64,
    },
    /// Every value is 0 or 1.
    YesOrNo,
    /// A group may hold no rows at all.
    EmptyGroup {
        /// The group.
        group: usize,
        /// The posterior probability that no row belongs to it.
        probability: f64,
    },
    /// A group rests on very few rows.
    TinyGroup {
        /// The group.
        group: usize,
        /// Its expected number of rows.
        rows: f64,
    },
    /// Two groups differ in spread, but not clearly in mean.
    SpreadAlone {
        /// The pair.
        groups: (usize, usize),
    },
    /// The posterior has several separate modes.
    RivalModes {
        /// The share of draws at each, largest first.
        shares: Vec<f64>,
    },
    /// The data do not look like data from the fitted model.
    Misfit {
        /// The posterior predictive p-value.
        p_value: f64,
    },
    /// A value lies far beyond every group.
    Outlier {
        /// The value.
        value: f64,
    },
    /// A stated prior holds a parameter far from where the data alone would put it.
    PriorConflict {
        /// The parameter.
        parameter: String,
    },
}

impl MixtureWarning {
    /// A stable name for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Convergence(warning) => warning.code(),
            Self::Capped { .. } => "draw-cap",
            Self::FewRows { .. } => "few-rows",
            Self::CloseCall { .. } => "close-call",
            Self::OneWiderGroup => "one-wider-group",
            Self::FewerSuffice { .. } => "fewer-groups",
            Self::SearchLimit { .. } => "search-limit",
            Self::Indistinct { .. } => "indistinct-groups",
            Self::Spike { .. } => "spike",
            Self::StrayValue { .. } => "stray-value",
            Self::YesOrNo => "yes-or-no",
            Self::EmptyGroup { .. } => "empty-group",
            Self::TinyGroup { .. } => "tiny-group",
            Self::SpreadAlone { .. } => "spread-alone",
            Self::RivalModes { .. } => "rival-modes",
            Self::Misfit { .. } => "poor-fit",
            Self::Outlier { .. } => "outlier",
            Self::PriorConflict { .. } => "prior-conflict",
        }
    }
}

impl fmt::Display for MixtureWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Convergence(warning) => warning.fmt(f),
            Self::Capped { draws } => write!(
                f,
                "The chains stopped at the cap of {draws} draws each, short of an R-hat below 1.01 and {} \
                 effective draws. Treat the figures as rough; fit fewer groups or ask for more draws.",
                Settings::TARGET_ESS
            ),
            Self::FewRows { rows } => write!(
                f,
                "With only {rows} rows, groups are easily missed and the priors matter. Collect more \
                 data before relying on the number of groups."
            ),
            Self::CloseCall { groups, rival, probability } => write!(
                f,
                "The data cannot tell {groups} group{} from {rival}, which has a probability of {:.0}%. If you \
                 have other reasons to expect {rival}, state that number of components.",
                if *groups == 1 { "" } else { "s" },
                100.0 * probability
            ),
            Self::OneWiderGroup => f.write_str(
                "One wider group (negative binomial or beta-binomial) explains these counts as well as \
                 several components do, so the groups may not be real. Fit that family before claiming them.",
            ),
            Self::FewerSuffice { components } => write!(
                f,
                "The data do not support this many groups: {components} would explain them at least as well. \
                 Ask for fewer, or leave the number open."
            ),
            Self::SearchLimit { components } => write!(
                f,
                "The search ended at its limit of {components} components, and each is a group, so there may \
                 be more. Raise the limit with --max-components."
            ),
            Self::Indistinct { groups: (first, second) } => write!(
                f,
                "Groups {first} and {second} cannot be told apart with confidence, so their separate \
                 figures mean little. Try fewer groups."
            ),
            Self::Spike { group } => write!(
                f,
                "Group {group} is one value repeated, such as a zero, a detection limit or a code for missing \
                 data. If those rows are not measurements, leave them out and fit the rest."
            ),
            Self::StrayValue { value } => write!(
                f,
                "The value {value} lies between the steps to which nearly all others are rounded. Check it \
                 and any like it; if these are counts, correct it so that they can be fitted as counts."
            ),
            Self::YesOrNo => f.write_str(
                "Every value is 0 or 1, and yes-or-no data cannot show groups. Total the answers for each \
                 subject, and give their number as trials.",
            ),
            Self::EmptyGroup { group, probability } => write!(
                f,
                "Group {group} may be empty: there is a {:.0}% probability that no row belongs to it, and its \
                 figures then repeat the prior. Try fewer groups.",
                100.0 * probability
            ),
            Self::TinyGroup { group, rows } => write!(
                f,
                "Group {group} rests on about {:.0} of the rows. Check whether they are errors before \
                 treating them as a group.",
                rows.max(1.0)
            ),
            Self::SpreadAlone { groups: (first, second) } => write!(
                f,
                "Groups {first} and {second} differ in spread but not clearly in mean, so read nothing into \
                 their order. They may be one group with long tails."
            ),
            Self::RivalModes { shares } => {
                let shares: Vec<_> = shares.iter().map(|share| format!("{:.0}%", 100.0 * share)).collect();
                write!(
                    f,
                    "The chains found rival ways to group the data, with {} of the draws, and the \
                     summaries blend them. Look at the draws, or try another number of groups.",
                    shares.join(" and ")
                )
            }
            Self::Misfit { p_value } => write!(
                f,
                "The model does not fit: data simulated from it are seldom as far from it as these are \
                 (p {}). Try more groups or another family.",
                if *p_value < 0.001 { "< 0.001".to_owned() } else { format!("= {p_value:.3}") }
            ),
            Self::Outlier { value } => write!(
                f,
                "The value {value} is far from what any group would give. Check it, or try more groups or \
                 a wider family."
            ),
            Self::PriorConflict { parameter } => write!(
                f,
                "The stated prior holds {parameter} far from where the data put it. Check the prior's unit, \
                 widen it or leave it out."
            ),
        }
    }
}
