//! From components to groups: neighbours are merged unless the data show them to be separate.
//!
//! Each pair is judged on the line that best discriminates it. The pair must be far enough apart there, and the rows
//! must favour its density over those of a single population.

use windrow_dist::vector::dot;

use super::candidate::{Candidate, Completion, MIN_GROUP_ROWS};
use super::projection::compute_ln_ratio;
use crate::mixture::multivariate::matrix::{Symmetric, add_scaled, subtract};

/// The separation, |difference of means| / (sum of sds), at which two groups are as likely as one. Two equal normal
/// components have a trough from 1.
const MIN_SEPARATION: f64 = 1.2;
/// The width of the logistic curve about that value.
const SEPARATION_SCALE: f64 = 0.04;
/// The log-likelihood ratio over a single population at which two groups are as likely as one.
/// The line is fitted to the rows, which gains this much for each column by chance.
const LN_RATIO_PER_COLUMN: f64 = 0.5;

/// As for one column, a model that fits far better than any one component needs less evidence of a trough. Over this
/// range of gains in score for each row, the log odds of a second group rise by up to this much.
const GAIN_RANGE: (f64, f64) = (0.25, 0.5);
const MAX_GAIN_LN_ODDS: f64 = 3.0;

/// The sequence of merges from one group for each component down to the fewest groups.
#[derive(Clone, Debug)]
pub struct Dendrogram {
    /// Each level's groups as lists of components, with the probability of at least that many groups.
    pub levels: Vec<(Vec<Vec<usize>>, f64)>,
}

impl Dendrogram {
    /// `labels` has, for each component, the label of any labelled rows in it. Each label is one group.
    /// `gain` is the score for each row above that of the model with one component.
    pub fn new(candidate: &Candidate, completion: &Completion, labels: &[Option<usize>], gain: f64) -> Self {
        let components = &candidate.parameters.components;
        let scales: Vec<Symmetric> =
            components.iter().map(|component| component.precision.clone().invert()).collect();
        let create = |members: Vec<usize>| Cluster::new(members, candidate, &scales, labels);
        let mut clusters: Vec<Cluster> = group_by_label(labels).into_iter().map(create).collect();
        let mut links: Vec<Vec<Link>> = (0..clusters.len())
            .map(|a| (0..a).map(|b| compare_clusters(&clusters[a], &clusters[b], completion)).collect())
            .collect();
        let (mut levels, mut probability) = (Vec::new(), 0.0);
        loop {
            let groups = clusters.iter().map(|cluster| cluster.members.clone()).collect();
            let pairs = (0..clusters.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
            let mergeable =
                pairs.filter(|&(a, b)| clusters[a].label.is_none() || clusters[b].label.is_none());
            // Among pairs that are probably one group, the closest goes first.
            let get_key = |(a, b): (usize, usize)| {
                (links[a][b].compute_probability(0.0).max(0.5), links[a][b].separation)
            };
            let weakest = mergeable
                .min_by(|&x, &y| get_key(x).partial_cmp(&get_key(y)).unwrap_or(std::cmp::Ordering::Equal));
            let Some((a, b)) = weakest else {
                levels.push((groups, 1.0));
                return Self { levels };
            };
            let gain_fraction = ((gain - GAIN_RANGE.0) / (GAIN_RANGE.1 - GAIN_RANGE.0)).clamp(0.0, 1.0);
            let extra_ln_odds = if clusters.len() == 2 { MAX_GAIN_LN_ODDS * gain_fraction } else { 0.0 };
            probability = links[a][b].compute_probability(extra_ln_odds).max(probability);
            levels.push((groups, probability));
            let mut members = Vec::new();
            for index in [a, b] {
                members.extend(clusters.remove(index).members);
                links.remove(index);
                links[index..].iter_mut().for_each(|row| _ = row.remove(index));
            }
            members.sort_unstable();
            let merged = create(members);
            links.push(clusters.iter().map(|other| compare_clusters(&merged, other, completion)).collect());
            clusters.push(merged);
        }
    }

    /// The probability of `group_count` groups or more.
    pub fn get_tail_probability(&self, group_count: usize) -> f64 {
        self.levels
            .iter()
            .rfind(|(groups, _)| groups.len() >= group_count)
            .map_or(0.0, |(_, probability)| *probability)
    }

    /// The level with `group_count` groups, or else the nearest one.
    pub fn get_groups(&self, group_count: usize) -> &[Vec<usize>] {
        &self.levels.iter().rfind(|(groups, _)| groups.len() >= group_count).unwrap_or(&self.levels[0]).0
    }

    pub fn get_probability(&self, group_count: usize) -> f64 {
        self.get_tail_probability(group_count) - self.get_tail_probability(group_count + 1)
    }

    pub fn get_median_count(&self) -> usize {
        self.levels.iter().find(|(_, probability)| *probability > 0.5).map_or(1, |(groups, _)| groups.len())
    }
}

/// One list of components for each label, and one for each component without a label.
pub fn group_by_label(labels: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (component, label) in labels.iter().enumerate() {
        match groups.iter_mut().find(|members| label.is_some() && labels[members[0]] == *label) {
            Some(members) => members.push(component),
            None => groups.push(vec![component]),
        }
    }
    groups
}

/// A set of components, with their joint mean and scale matrix.
struct Cluster {
    members: Vec<usize>,
    label: Option<usize>,
    row_count: f64,
    mean: Vec<f64>,
    scale: Symmetric,
}

impl Cluster {
    fn new(
        members: Vec<usize>,
        candidate: &Candidate,
        scales: &[Symmetric],
        labels: &[Option<usize>],
    ) -> Self {
        let (components, statistics) = (&candidate.parameters.components, &candidate.expectation.statistics);
        // A handful of outliers would distort the moments of the cluster that took them in.
        let is_substantial = |index: usize| statistics[index].count >= MIN_GROUP_ROWS;
        let has_substantial = members.iter().any(|&index| is_substantial(index));
        let core: Vec<usize> =
            members.iter().copied().filter(|&index| is_substantial(index) || !has_substantial).collect();
        let weight: f64 = core.iter().map(|&index| components[index].weight).sum();
        let (mut mean, mut scale) = (vec![0.0; scales[0].size()], Symmetric::zeros(scales[0].size()));
        core.iter().for_each(|&index| {
            add_scaled(&mut mean, components[index].weight / weight, &components[index].mean)
        });
        for &index in &core {
            scale.add_scaled(components[index].weight / weight, &scales[index]);
            scale.add_outer_product(
                components[index].weight / weight,
                &subtract(&components[index].mean, &mean),
            );
        }
        let row_count = members.iter().map(|&index| statistics[index].count).sum();
        Self { label: members.iter().find_map(|&index| labels[index]), members, row_count, mean, scale }
    }
}

#[derive(Clone, Copy, Debug)]
struct Link {
    separation: f64,
    /// The log odds of two groups that the rows on the line give.
    ln_odds: f64,
}

impl Link {
    /// The probability that the two clusters are separate groups.
    fn compute_probability(self, extra_ln_odds: f64) -> f64 {
        let compute_logistic = |value: f64| (1.0 + (-value).exp()).recip();
        compute_logistic((self.separation - MIN_SEPARATION) / SEPARATION_SCALE)
            * compute_logistic(self.ln_odds + extra_ln_odds)
    }
}

fn compare_clusters(a: &Cluster, b: &Cluster, completion: &Completion) -> Link {
    // The direction that maximises the separation (Anderson and Bahadur 1962), by fixed-point iteration.
    let difference = subtract(&a.mean, &b.mean);
    let (mut direction, mut sds) = (Vec::new(), [1.0f64; 2]);
    for _ in 0..4 {
        let mut blend = a.scale.clone().scaled(sds[0].recip());
        blend.add_scaled(sds[1].recip(), &b.scale);
        direction = blend.solve(difference.clone());
        sds = [a, b].map(|cluster| dot(&direction, &cluster.scale.multiply(&direction)).sqrt());
    }
    let raw_separation = dot(&direction, &difference) / (sds[0] + sds[1]);
    if a.row_count.min(b.row_count) < MIN_GROUP_ROWS || raw_separation.is_nan() {
        return Link { separation: raw_separation.max(0.0), ln_odds: f64::NEG_INFINITY };
    }
    // The means of two samples from one population are this far apart by chance.
    let bias = 0.25 * difference.len() as f64 * (a.row_count.recip() + b.row_count.recip());
    let separation = (raw_separation * raw_separation - bias).max(0.0).sqrt();
    if separation < MIN_SEPARATION - 7.0 * SEPARATION_SCALE {
        return Link { separation, ln_odds: f64::NEG_INFINITY };
    }
    let ln_ratio = compute_ln_ratio(&[&a.members[..], &b.members].concat(), &direction, completion);
    Link { separation, ln_odds: ln_ratio - LN_RATIO_PER_COLUMN * difference.len() as f64 }
}
