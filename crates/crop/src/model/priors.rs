//! Every constant of the hierarchical model. docs/methods/harvest.md gives the equations that use them.
//!
//! None has a unit. They were chosen on the tuning censuses and simulated farms of docs/accuracy.md.

use windrow_dist::special::{ln_normal_density, log_add_exp};

/// A normal distribution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Normal {
    pub mean: f64,
    pub sd: f64,
}

impl Normal {
    pub fn ln_density(self, value: f64) -> f64 {
        ln_normal_density((value - self.mean) / self.sd) - self.sd.ln()
    }
}

/// The priors of one positive variable that is measured on trees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Priors {
    /// The log of the farm's coefficient of variation (CV) in an ordinary season.
    pub ln_cv: Normal,
    /// The same in an off season, when a few trees carry the crop.
    pub off_season_ln_cv: Normal,
    pub off_season_probability: f64,
    /// The scale of the half-Cauchy prior on the sd of the log mean among ordinary strata.
    pub ln_mean_sd_scale: f64,
    /// The scale of the half-normal prior on the sd of the log CV among ordinary strata.
    pub ln_cv_sd_scale: f64,
    /// The scales of the priors on the sd among varieties of the log mean and of the log CV.
    pub variety_sd_scales: [f64; 2],
    /// The beta prior on the fraction of strata that are outliers.
    pub outlier_fraction: [f64; 2],
    /// An outlier's log mean less the farm's.
    pub outlier_ln_mean: Normal,
    /// The sd of an outlier's log CV about the farm's.
    pub outlier_ln_cv_sd: f64,
    /// The farm's skewness less that of a gamma distribution with the same CV.
    pub excess_skewness: Normal,
    /// The sd of a stratum's excess skewness about the farm's.
    pub stratum_skewness_sd: f64,
    /// A sample that totals less than this fraction of one typical bearing tree may have missed those trees.
    pub detection_fraction: f64,
}

impl Priors {
    /// The prior log density of the log of the farm's CV.
    pub fn ln_density_of_ln_cv(&self, ln_cv: f64) -> f64 {
        log_add_exp(
            (1.0 - self.off_season_probability).ln() + self.ln_cv.ln_density(ln_cv),
            self.off_season_probability.ln() + self.off_season_ln_cv.ln_density(ln_cv),
        )
    }
}

/// The beta prior on the fraction of strata that are outliers, other than by being of another variety.
pub(crate) const OUTLIER_FRACTION: [f64; 2] = [0.5, 25.0];

/// For the count or the yield of a tree.
pub(crate) const CROP: Priors = Priors {
    ln_cv: Normal { mean: -1.0, sd: 1.0 },
    off_season_ln_cv: Normal { mean: 0.72, sd: 0.45 },
    off_season_probability: 0.42,
    ln_mean_sd_scale: 0.3,
    ln_cv_sd_scale: 0.2,
    variety_sd_scales: [0.3, 0.15],
    outlier_fraction: OUTLIER_FRACTION,
    // Most outliers are young or failed blocks. The shift also gives them the farm's expected mean.
    outlier_ln_mean: Normal { mean: -1.1, sd: 1.5 },
    outlier_ln_cv_sd: 0.6,
    excess_skewness: Normal { mean: -0.1, sd: 0.45 },
    stratum_skewness_sd: 0.35,
    detection_fraction: 0.15,
};

/// For the mean weight of one fruit on a tree.
pub(crate) const FRUIT_WEIGHT: Priors = Priors {
    ln_cv: Normal { mean: -2.1, sd: 0.6 },
    off_season_probability: 0.0,
    ln_mean_sd_scale: 0.12,
    variety_sd_scales: [0.2, 0.15],
    // Outliers are varieties that the survey does not name.
    outlier_fraction: [1.0, 7.0],
    outlier_ln_mean: Normal { mean: 0.0, sd: 0.7 },
    excess_skewness: Normal { mean: 0.0, sd: 0.1 },
    stratum_skewness_sd: 0.1,
    detection_fraction: 0.0,
    ..CROP
};

/// The support of every CV.
pub(crate) const CV_RANGE: [f64; 2] = [0.01, 10.0];
/// The sample CV that stands for identical values, which were probably rounded.
pub(crate) const CV_OF_IDENTICAL_VALUES: f64 = 0.05;
/// The support of the sd of the log mean among ordinary strata.
pub(crate) const MAX_LN_MEAN_SD: f64 = 3.0;
/// The variance among varieties has a scaled inverse chi-squared prior with these degrees of freedom, and an sd of
/// at most this.
pub(crate) const VARIETY_SD_DEGREES_OF_FREEDOM: f64 = 3.0;
pub(crate) const MAX_VARIETY_SD: f64 = 2.0;
/// A variety is benchmarked on its own if (Σy)² / Σy² over its sample exceeds this. A sample whose crop is on fewer
/// trees may have missed most of the variety's.
pub(crate) const MIN_EFFECTIVE_BEARING_COUNT: f64 = 5.0;
/// The slope of a stratum's log mean on the log of the mean that was expected. It is 1 for a perfect hint, and can be
/// negative where last season's crop is the hint and the blocks bear in alternate years.
pub(crate) const EXPECTED_MEAN_SLOPE: Normal = Normal { mean: 0.7, sd: 0.4 };
/// The support of the excess skewness, on either side of zero.
pub(crate) const MAX_EXCESS_SKEWNESS: f64 = 6.0;
/// A stratum's mean is at most this multiple of the heaviest sampled tree.
pub(crate) const MAX_MEAN_OVER_HEAVIEST_TREE: f64 = 6.0;
/// One plus the squared CV of the trees that bear in a nearly failed season.
pub(crate) const BEARING_TREE_SECOND_MOMENT: f64 = 4.0;
/// A detection limit is at most this fraction of the farm's sample mean.
pub(crate) const MAX_DETECTION_LIMIT: f64 = 0.3;
/// The density of the log mean of a sample that missed the bearing trees, below the detection limit.
pub(crate) const MISSED_SAMPLE_DENSITY: f64 = 0.2;
/// The weight of the model's variance of the farm's total against the classical one, in degrees of freedom.
pub(crate) const MODEL_VARIANCE_DEGREES_OF_FREEDOM: f64 = 4.0;

/// Equally likely prior sds of the slope of log fruit weight on log count. Load matters in some crops only.
pub(crate) const LOAD_SLOPE_SDS: [f64; 2] = [0.08, 0.4];
/// The support of that slope: more fruit never mean a lower yield.
pub(crate) const MAX_LOAD_SLOPE: f64 = 1.0;

/// The relative change in a tree's crop for a relative change in its quick count, as a mixture with its
/// probabilities. It is 1 for an exact count, less for a noisy one, and more for one that saturates.
pub(crate) const CALIBRATION_SLOPES: [(f64, Normal); 3] = [
    (0.6, Normal { mean: 0.8, sd: 0.2 }),
    (0.25, Normal { mean: 0.35, sd: 0.2 }),
    (0.15, Normal { mean: 0.7, sd: 0.6 }),
];
/// Equally likely sds among strata of the ratio of careful to quick counts, relative to that ratio.
pub(crate) const CALIBRATION_STRATUM_SDS: [f64; 6] = [0.02, 0.04, 0.07, 0.11, 0.17, 0.3];
/// The sd of the log of the calibration's relative noise, whose median is the CV of the quick counts.
pub(crate) const CALIBRATION_NOISE_LN_SD: f64 = 0.7;
/// The smallest such median, and the one for quick counts that show no variation.
pub(crate) const MIN_QUICK_COUNT_CV: f64 = 0.1;
pub(crate) const DEFAULT_QUICK_COUNT_CV: f64 = 0.4;
/// The fraction of the noise variance that is proportional to a tree's quick count.
pub(crate) const CALIBRATION_NOISE_GROWTH: f64 = 0.3;
/// The fraction of the relative noise variance that is inversely proportional to a stratum's mean.
pub(crate) const CALIBRATION_LIGHT_CELL_NOISE: f64 = 0.2;
/// The sd of the excess of one side of the rows over the average of the two.
pub(crate) const SIDE_EXCESS_SD: f64 = 0.1;
/// The sd of that excess among trees, and the weight of this guess in trees.
pub(crate) const SIDE_ASYMMETRY_SD: f64 = 0.2;
pub(crate) const SIDE_ASYMMETRY_WEIGHT: f64 = 3.0;

/// A variance relative to that of the noise: zero with `zero_probability`, and otherwise log-uniform.
pub(crate) struct VariancePrior {
    pub zero_probability: f64,
    pub range: [f64; 2],
}

impl VariancePrior {
    pub fn quantile(&self, probability: f64) -> f64 {
        let ([low, high], zero) = (self.range, self.zero_probability);
        if probability < zero { 0.0 } else { low * (high / low).powf((probability - zero) / (1.0 - zero)) }
    }
}

/// The probability that a field has no spatial pattern at all. Most real fields have one, but a spread sample
/// can hardly tell a weak pattern from noise, and credit for one would undercover on the fields that have none.
pub(crate) const NO_PATTERN_PROBABILITY: f64 = 0.8;
/// Of the effects of whole rows, and of whole columns.
pub(crate) const LINE_VARIANCE: VariancePrior = VariancePrior { zero_probability: 0.6, range: [0.3, 3.0] };
/// Of the spatially correlated effect.
pub(crate) const PATCH_VARIANCE: VariancePrior = VariancePrior { zero_probability: 0.1, range: [0.5, 8.0] };
/// Its equally likely correlation ranges on each axis, as fractions of the field's extent.
pub(crate) const CORRELATION_RANGES: [f64; 3] = [0.15, 0.5, 1.5];
/// The variance that a covariate explains over that of the noise, with its probability. The remaining
/// probability is that of a useless covariate.
pub(crate) const SIGNAL_TO_NOISE_RATIOS: [(f64, f64); 6] =
    [(0.1, 0.15), (0.4, 0.2), (1.5, 0.2), (6.0, 0.1), (40.0, 0.04), (1000.0, 0.01)];
/// The sd of the change in a covariate's slope beyond its sampled range, as a fraction of the slope.
pub(crate) const EXTRAPOLATION_SD: f64 = 0.35;
/// The sd of the effect of a zero covariate that no sampled tree has, as a fraction of the effect of its mean.
/// Such trees may be bare, or ordinary ones that a camera missed.
pub(crate) const UNSAMPLED_ZERO_SD: f64 = 0.7;
/// The noise variance of a tree whose covariate is zero, over that of an average tree.
pub(crate) const MIN_RELATIVE_NOISE: f64 = 0.02;

/// Before any tree is counted: equally likely exponents e, where spreading n trees over a stratum multiplies the
/// variance by n to the power -e.
pub(crate) const SPREADING_EXPONENTS: [f64; 5] = [0.0, 0.03, 0.09, 0.16, 0.27];
/// Before any tree is counted: equally likely correlations between the crop and a covariate.
pub(crate) const COVARIATE_CORRELATIONS: [f64; 5] = [0.1, 0.3, 0.45, 0.6, 0.8];
