//! The probability that more counting narrows the range enough.
//!
//! The range after more counting is forecast from the classical stratified variance. The new trees will show
//! more or less variation than the old, so the ratio of the two sums of squares is taken as beta, with fewer
//! degrees of freedom the more skewed the trees are.

use windrow_dist::Level;
use windrow_dist::special::{beta_cdf, gamma_cdf, student_t_quantile};

use crate::design::allocation::{AllocationInput, allocate_sample, round_allocation};
use crate::design::satterthwaite::VarianceSum;

/// The probability of reaching the precision that advice aims for.
const TARGET_PROBABILITY: f64 = 0.8;
/// With fewer trees than this, a range rests more on the prior than on the trees.
const MIN_SAMPLE_SIZE: u64 = 8;
/// The sd of the log variance that comes from new trees revising the fitted skewness, patterns and slopes.
const MODEL_REVISION_SD: f64 = 0.15;
/// A coefficient of variation above this costs no further degrees of freedom.
const MAX_CV: f64 = 2.0;
/// The shape that new trees add is at least this, since a beta distribution needs a positive one.
const MIN_ADDED_SHAPE: f64 = 0.05;
/// The model's departure from the classical range decays as this power of the old trees' fraction of the sample.
const DECAY_EXPONENT: f64 = 0.7;

/// A number of trees to count, and the odds that it is enough.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(into = "record::MoreTreesRecord"))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MoreTrees {
    /// How many to count, beyond any counted already.
    pub trees: u64,
    /// How many of them in each block, in the blocks' order.
    pub by_block: Vec<u64>,
    /// The names of those blocks; empty if they have none.
    pub block_names: Vec<String>,
    /// The chance that the range is then narrow enough: 0.8 or a little over, or 1 for a full count.
    pub chance: f64,
    /// The smaller number that has an even chance.
    pub even_chance_trees: u64,
}

#[cfg(feature = "serde")]
mod record {
    #[derive(serde::Serialize)]
    #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
    pub struct MoreTreesRecord {
        trees: u64,
        by_block: ByBlock,
        chance: f64,
        even_chance_trees: u64,
    }

    /// By name, unless the blocks have none.
    #[derive(serde::Serialize)]
    #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
    #[serde(untagged)]
    enum ByBlock {
        Unnamed(Vec<u64>),
        #[serde(serialize_with = "serialize_pairs")]
        #[cfg_attr(feature = "schema", schemars(with = "std::collections::BTreeMap<String, u64>"))]
        Named(Vec<(String, u64)>),
    }

    fn serialize_pairs<S: serde::Serializer>(
        pairs: &[(String, u64)],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_map(pairs.iter().map(|(name, count)| (name, count)))
    }

    impl From<super::MoreTrees> for MoreTreesRecord {
        fn from(more: super::MoreTrees) -> Self {
            let super::MoreTrees { trees, by_block, block_names, chance, even_chance_trees } = more;
            let by_block = match block_names.is_empty() {
                true => ByBlock::Unnamed(by_block),
                false => ByBlock::Named(block_names.into_iter().zip(by_block).collect()),
            };
            Self { trees, by_block, chance, even_chance_trees }
        }
    }
}

/// The range that more counting would give. `added` is always the number of new trees in each stratum.
pub(super) struct Forecast {
    /// Their sds are fractions of the farm's total.
    pub strata: Vec<AllocationInput>,
    /// The coefficient of variation within strata, which stands in for their skewness.
    cv: f64,
    level: Level,
    pub basis: Basis,
    /// Beyond those within the strata.
    pub extra_degrees_of_freedom: f64,
    /// Equally likely pairs of a spreading exponent and a covariate's correlation with the crop.
    pub design_scenarios: Vec<(f64, f64)>,
    /// For each stratum, the fraction of the variance that sampling every tree would remove; 1 for whole trees.
    pub known_fractions: Vec<f64>,
    /// The degrees of freedom for each one within the strata; below 1 if a few careful counts set the variance.
    degrees_of_freedom_scale: f64,
}

/// Where the standard deviations come from.
pub(super) enum Basis {
    Guess,
    /// Other trees, with these degrees of freedom in each stratum.
    Pilot(Vec<f64>),
    /// The trees counted so far, whose actual range is `width_ratio` times their classical one.
    Counted {
        width_ratio: f64,
    },
}

impl Forecast {
    pub fn new(mut strata: Vec<AllocationInput>, total: f64, level: Level, basis: Basis) -> Self {
        strata.iter_mut().for_each(|stratum| stratum.sd = (stratum.sd / total).max(f64::EPSILON.powi(2)));
        let cv = strata.iter().map(|stratum| stratum.tree_count * stratum.sd).sum();
        Self {
            known_fractions: vec![1.0; strata.len()],
            strata,
            cv,
            level,
            basis,
            extra_degrees_of_freedom: 0.0,
            design_scenarios: vec![(0.0, 0.0)],
            degrees_of_freedom_scale: 1.0,
        }
    }

    /// Adds a relative `variance` of the total that is estimated without the `predicted_fraction` of the sample.
    pub fn add_calibration(&mut self, variance: f64, predicted_fraction: f64) {
        let terms = self.strata.iter().map(|own| (own.tree_count * own.sd).powi(2) / own.counted.max(1.0));
        let own_variance: f64 = terms.sum();
        let inflation = 1.0 + variance / own_variance;
        self.strata.iter_mut().for_each(|stratum| stratum.sd *= inflation.sqrt());
        self.known_fractions.iter_mut().for_each(|fraction| *fraction /= inflation);
        let careful_fraction = (1.0 - predicted_fraction).max(f64::EPSILON);
        let sum = VarianceSum::from_iter([(own_variance, careful_fraction.recip()), (variance, 1.0)]);
        self.degrees_of_freedom_scale = (sum.degrees_of_freedom() * careful_fraction).min(1.0);
    }

    /// The half-width if every tree were sampled.
    pub fn compute_min_half_width(&self) -> f64 {
        let added: Vec<_> = self.strata.iter().map(|own| (own.tree_count - own.counted) as u64).collect();
        match self.basis {
            _ if self.variances(&added).sum::<f64>() <= 0.0 => 0.0,
            Basis::Counted { width_ratio } => {
                self.compute_half_width(&added) * self.decay_width_ratio(width_ratio, &added)
            }
            _ => self.compute_half_width(&added),
        }
    }

    /// The fraction of the final sample that has been counted already.
    fn compute_old_fraction(&self, added: &[u64]) -> f64 {
        self.strata.iter().map(|own| own.counted).sum::<f64>() / self.final_sample_sizes(added).sum::<f64>()
    }

    /// What the model adds for skewness, or saves by pooling, decays as trees take over from the prior.
    fn decay_width_ratio(&self, width_ratio: f64, added: &[u64]) -> f64 {
        width_ratio.powf(self.compute_old_fraction(added).powf(DECAY_EXPONENT))
    }

    pub fn scale_sds(&mut self, factor: f64) {
        self.strata.iter_mut().for_each(|stratum| stratum.sd *= factor);
        self.cv *= factor;
    }

    pub fn find_sample_size(&self, goal: f64) -> MoreTrees {
        let trees = self.find_min_added_count(TARGET_PROBABILITY, goal);
        let by_block = self.allocate(trees);
        MoreTrees {
            trees,
            chance: self.compute_probability(&by_block, goal),
            by_block,
            block_names: Vec::new(),
            even_chance_trees: self.find_min_added_count(0.5, goal).min(trees),
        }
    }

    fn allocate(&self, added_count: u64) -> Vec<u64> {
        round_allocation(&allocate_sample(&self.strata, added_count as f64), 0.5)
    }

    fn find_min_added_count(&self, probability: f64, goal: f64) -> u64 {
        let sum = |term: fn(&AllocationInput) -> f64| self.strata.iter().map(term).sum::<f64>() as u64;
        let mut high = sum(|stratum| stratum.tree_count - stratum.counted);
        let two_per_stratum = sum(|stratum| (stratum.tree_count.min(2.0) - stratum.counted).max(0.0));
        let mut low =
            MIN_SAMPLE_SIZE.saturating_sub(sum(|stratum| stratum.counted)).max(two_per_stratum).max(1);
        while low < high {
            let middle = low.midpoint(high);
            if self.compute_probability(&self.allocate(middle), goal) >= probability {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        high
    }

    fn final_sample_sizes(&self, added: &[u64]) -> impl Iterator<Item = f64> {
        self.strata.iter().zip(added).map(|(stratum, &added)| stratum.counted + added as f64)
    }

    /// Each stratum's part of the total's relative variance.
    fn variances(&self, added: &[u64]) -> impl Iterator<Item = f64> {
        let strata = self.strata.iter().zip(&self.known_fractions);
        strata.zip(self.final_sample_sizes(added)).map(|((stratum, known_fraction), sample_size)| {
            stratum.tree_count * (stratum.tree_count - known_fraction * sample_size) * stratum.sd.powi(2)
                / sample_size.max(1.0)
        })
    }

    /// The degrees of freedom of that variance by Satterthwaite's rule, given those of each stratum's sd.
    fn combine_degrees_of_freedom(&self, added: &[u64], by_stratum: impl Iterator<Item = f64>) -> f64 {
        let (mut sum, mut pooled) = (VarianceSum::default(), 0.0);
        for (variance, degrees_of_freedom) in self.variances(added).zip(by_stratum) {
            sum.add(variance, degrees_of_freedom);
            pooled += degrees_of_freedom.max(0.0);
        }
        let own = sum.degrees_of_freedom().min(pooled) + self.extra_degrees_of_freedom;
        (self.degrees_of_freedom_scale * own).max(1.0)
    }

    fn compute_final_degrees_of_freedom(&self, added: &[u64]) -> f64 {
        self.combine_degrees_of_freedom(added, self.final_sample_sizes(added).map(|size| size - 1.0))
    }

    pub fn compute_half_width(&self, added: &[u64]) -> f64 {
        let t_quantile = student_t_quantile(
            self.level.tail_probabilities().1,
            self.compute_final_degrees_of_freedom(added),
        );
        t_quantile * self.variances(added).sum::<f64>().sqrt()
    }

    /// The design effect of a roster in one scenario.
    fn compute_design_effect(&self, added: &[u64], (exponent, correlation): (f64, f64)) -> f64 {
        let terms = self.variances(added).zip(self.final_sample_sizes(added));
        let spread: f64 = terms.map(|(variance, size)| variance * size.max(1.0).powf(-exponent)).sum();
        (1.0 - correlation * correlation) * spread / self.variances(added).sum::<f64>()
    }

    fn compute_probability(&self, added: &[u64], goal: f64) -> f64 {
        if self.variances(added).sum::<f64>() <= 0.0 {
            return 1.0;
        }
        // The shape of a sum of squares. For gamma trees, the squared coefficient of variation is as noisy as
        // a normal variance from 1 + cv² times fewer trees.
        let get_shape =
            |degrees_of_freedom: f64| 0.5 * degrees_of_freedom / (1.0 + self.cv.min(MAX_CV).powi(2));
        let final_shape = get_shape(self.compute_final_degrees_of_freedom(added));
        // How many times the forecast variance may be exceeded.
        let allowed_ratio = (goal / self.compute_half_width(added)).powi(2);
        let probability_within = |ratio: f64| match &self.basis {
            Basis::Guess => gamma_cdf(final_shape * ratio, final_shape),
            Basis::Pilot(by_stratum) => {
                let old_shape = get_shape(self.combine_degrees_of_freedom(added, by_stratum.iter().copied()));
                beta_cdf(final_shape * ratio / (final_shape * ratio + old_shape), final_shape, old_shape)
            }
            Basis::Counted { width_ratio } => {
                let counted = || self.strata.iter().map(|stratum| stratum.counted);
                let old_shape =
                    get_shape(self.combine_degrees_of_freedom(added, counted().map(|size| size - 1.0)));
                let added_shape = (final_shape - old_shape).max(MIN_ADDED_SHAPE);
                let ratio = ratio / self.decay_width_ratio(*width_ratio, added).powi(2);
                let revision = (MODEL_REVISION_SD * (1.0 - self.compute_old_fraction(added)).sqrt()).exp();
                let survival = |ratio: f64| {
                    1.0 - beta_cdf(
                        (old_shape / ((old_shape + added_shape) * ratio)).min(1.0),
                        old_shape,
                        added_shape,
                    )
                };
                survival(ratio * revision).midpoint(survival(ratio / revision))
            }
        };
        let design_effects =
            self.design_scenarios.iter().map(|&scenario| self.compute_design_effect(added, scenario));
        design_effects.map(|effect| probability_within(allowed_ratio / effect)).sum::<f64>()
            / self.design_scenarios.len() as f64
    }
}
