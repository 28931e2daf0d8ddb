//! The effects that shift a stratum's parameters from the farm's: that of its variety, and that of its expected crop.

use super::priors::MIN_EFFECTIVE_BEARING_COUNT;
use super::statistics::StratumStatistics;

/// The indices of the strata that are benchmarked together. One variety can be in an off year while the others
/// crop evenly, so each with several sampled strata and enough bearing trees is a group. The rest form one more,
/// or join the largest.
///
/// Every group has a positive sample mean, provided that one of `strata` has.
pub(super) fn group_strata(strata: &[StratumStatistics]) -> Vec<Vec<usize>> {
    let mut varieties = vec![Vec::new(); count_varieties(strata)];
    strata.iter().enumerate().for_each(|(index, stratum)| varieties[stratum.variety].push(index));
    let is_informative = |group: &[usize]| {
        let sum = |term: fn(&StratumStatistics) -> f64| {
            group.iter().map(|&index| term(&strata[index])).sum::<f64>()
        };
        let squares =
            sum(|own| own.sample_size * own.mean.powi(2) + (own.sample_size - 1.0) * own.variance());
        sum(|own| own.sample_size * own.mean).powi(2) > MIN_EFFECTIVE_BEARING_COUNT * squares
    };
    let (mut groups, others): (Vec<_>, Vec<_>) = varieties.into_iter().partition(|group| {
        is_informative(group) && group.iter().filter(|&&index| strata[index].sample_size > 0.0).count() > 1
    });
    let others = others.concat();
    match groups.iter_mut().max_by_key(|group| group.len()) {
        Some(largest) if !is_informative(&others) => largest.extend(others),
        _ => groups.push(others),
    }
    groups
}

/// The sampled strata that an effect shifts, each with its coefficient in the design matrix.
pub(super) type Loadings = Vec<(usize, f64)>;

/// The state of the effects. A farm of one variety has none for it, nor has a farm without expected crops a slope.
#[derive(Default)]
pub(super) struct Effects {
    pub variety_loadings: Vec<Loadings>,
    /// For each variety, its effect on each parameter.
    pub varieties: Vec<[f64; 2]>,
    /// The sd of those effects.
    pub variety_sds: [f64; 2],
    pub slope_loadings: Option<Loadings>,
    /// Of the log mean on the log expected mean.
    pub slope: f64,
}

impl Effects {
    /// `sampled` has the chain's strata, and `strata` the unsampled ones too. All effects start at zero.
    pub fn new(sampled: impl Iterator<Item = StratumStatistics>, strata: &[StratumStatistics]) -> Self {
        let variety_count = count_varieties(strata);
        let (mut variety_loadings, mut slope_loadings) = (vec![Vec::new(); variety_count], Vec::new());
        for (index, stratum) in sampled.enumerate() {
            variety_loadings[stratum.variety].push((index, 1.0));
            slope_loadings.push((index, stratum.ln_expected_mean));
        }
        Self {
            variety_loadings,
            varieties: vec![[0.0; 2]; variety_count],
            variety_sds: [1.0, 0.3],
            slope_loadings: strata.iter().any(|own| own.ln_expected_mean != 0.0).then_some(slope_loadings),
            slope: 0.0,
        }
    }

    /// The sum of the effects on each of a stratum's parameters.
    pub fn compute_offsets(&self, stratum: &StratumStatistics) -> [f64; 2] {
        let [ln_mean, ln_cv] = self.varieties[stratum.variety];
        [ln_mean + self.slope * stratum.ln_expected_mean, ln_cv]
    }
}

pub(super) fn count_varieties(strata: &[StratumStatistics]) -> usize {
    strata.iter().map(|stratum| stratum.variety + 1).max().unwrap_or(1)
}
