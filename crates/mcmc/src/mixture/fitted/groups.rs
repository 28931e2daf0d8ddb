//! The groups of a fit, and the values at which the most probable group changes.

use windrow_dist::{Level, Summary};

use super::predict::Fitted;
use super::run::Run;
use crate::mixture::model::cells::Cells;
use crate::mixture::model::likelihood::Allocation;
use crate::mixture::model::mesh::create_mesh;
use crate::mixture::model::spec::Parameters;
use crate::mixture::select::families::PreparedFamily;

/// Components that the data show to be separate from the rest.
///
/// With exposures or trials, `mean` and `sd` are those of value over size, at the median size.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Group {
    /// The group's part of the population.
    pub share: Summary,
    /// The mean of its values.
    pub mean: Summary,
    /// The standard deviation of its values.
    pub sd: Summary,
    /// The numbers of its components, from 1.
    pub components: Vec<usize>,
}

/// Summarises the groups, given the sampler's `labels` of each one's components, in rising order of mean.
pub fn summarise_groups(
    prepared: &PreparedFamily,
    labels: &[Vec<usize>],
    run: &Run,
    level: Level,
) -> Vec<Group> {
    let (family, size) = (prepared.family.get_implementation(), prepared.median_size.unwrap_or(1.0));
    let summarise_group = |labels: &Vec<usize>| {
        let members: Vec<usize> =
            (0..run.order.len()).filter(|&index| labels.contains(&run.order[index])).collect();
        let compute_figures = |draw: &Parameters| {
            let (mut share, mut mean, mut squares) = (0.0, 0.0, 0.0);
            for &index in &members {
                let (weight, (own_mean, own_sd)) =
                    (draw.ln_weights[index].exp(), family.compute_moments(draw.components[index], size));
                let deviation = own_mean - mean;
                squares += weight * (own_sd * own_sd + deviation * deviation * share / (share + weight));
                share += weight;
                mean += deviation * weight / share;
            }
            [share.min(1.0), mean / size, (squares / share).sqrt() / size]
        };
        let figures: Vec<[f64; 3]> = run
            .thinned
            .iter()
            .map(compute_figures)
            .filter(|figures| figures.iter().all(|figure| figure.is_finite()))
            .collect();
        let [share, mean, sd] =
            [(0, "share"), (1, if prepared.family.is_count() { "rate" } else { "mean" }), (2, "sd")].map(
                |(figure, name)| {
                    // A group of one component repeats that component's summaries, which rest on all the draws.
                    let name = format!("{name}[{}]", members[0] + 1);
                    let own =
                        run.summaries.iter().find(|parameter| members.len() == 1 && parameter.name == name);
                    own.map_or_else(
                        || {
                            summarise_draws(
                                &figures.iter().map(|figures| figures[figure]).collect::<Vec<_>>(),
                                level,
                            )
                        },
                        |parameter| parameter.summary,
                    )
                },
            );
        let share = if members.len() == run.thinned[0].ln_weights.len() {
            Summary::from_constant(1.0)
        } else {
            share
        };
        Group { share, mean, sd, components: members.iter().map(|index| index + 1).collect() }
    };
    let mut groups: Vec<Group> = labels.iter().map(summarise_group).collect();
    groups.sort_by(|a, b| a.mean.median.total_cmp(&b.mean.median));
    groups
}

fn summarise_draws(draws: &[f64], level: Level) -> Summary {
    Summary::from_draws(draws, level).unwrap_or(Summary::from_constant(f64::NAN))
}

/// A value at which the most probable group changes.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Boundary {
    /// The value; with exposures or trials, value over size at the median size.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub summary: Summary,
    /// The numbers of the most probable groups just below it and just above it.
    pub groups: [usize; 2],
}

/// The boundaries within the range of the data, in rising order.
pub fn find_boundaries(
    prepared: &PreparedFamily,
    fitted: &Fitted,
    mode: &Parameters,
    level: Level,
) -> Vec<Boundary> {
    if fitted.groups.len() < 2 {
        return Vec::new();
    }
    let size = prepared.median_size.unwrap_or(1.0);
    let knots = create_mesh(&prepared.cells, mode, prepared.step, size).intervals;
    let mesh = Cells::new(prepared.family, &knots, fitted.recording.truncation);
    let mut allocation = Allocation::default();
    // For each draw and group, the probability at each knot.
    let compute_probabilities = |draw: &Parameters| {
        allocation.compute_responsibilities(&mesh, draw);
        let sum_group = |members: &Vec<usize>| {
            (0..knots.len())
                .map(|knot| members.iter().map(|&class| allocation.get_weights(class)[knot]).sum())
                .collect()
        };
        fitted.groups.iter().map(sum_group).collect::<Vec<Vec<f64>>>()
    };
    let draws: Vec<_> = fitted.draws.iter().map(compute_probabilities).collect();
    let find_most_probable_class = |knot: usize| {
        let totals = (0..fitted.groups.len())
            .map(|group| (group, draws.iter().map(|draw| draw[group][knot]).sum::<f64>()));
        totals.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(group, _)| group)
    };
    let most_probable: Vec<usize> = (0..knots.len()).map(find_most_probable_class).collect();
    let summarise_change = |change: usize| {
        let (below, above) = (most_probable[change - 1], most_probable[change]);
        let find_crossing = |draw: &Vec<Vec<f64>>| {
            let is_above = |knot: usize| draw[above][knot] > draw[below][knot];
            let knot = (1..knots.len())
                .filter(|&knot| is_above(knot) && !is_above(knot - 1))
                .min_by_key(|knot| knot.abs_diff(change));
            // A draw in which one of the groups is never the likelier puts the boundary at the end of the data.
            let Some(knot) = knot else {
                return knots[if is_above(change) { 0 } else { knots.len() - 1 }].value / size;
            };
            let [before, after] = [knot - 1, knot].map(|knot| (draw[above][knot] / draw[below][knot]).ln());
            (knots[knot - 1].value + (knots[knot].value - knots[knot - 1].value) * before / (before - after))
                / size
        };
        Boundary {
            summary: summarise_draws(&draws.iter().map(find_crossing).collect::<Vec<_>>(), level),
            groups: [below + 1, above + 1],
        }
    };
    (1..knots.len())
        .filter(|&knot| most_probable[knot] != most_probable[knot - 1])
        .map(summarise_change)
        .collect()
}
