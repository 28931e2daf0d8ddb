//! What a sample of parts, panels or quick counts shows about its own design, and where more effort pays.

#[cfg(feature = "serde")]
use serde::Serialize;
use windrow_dist::{Level, Summary};

use crate::data::moments::{WeightedMean, shrink_stratum_sds};
use crate::data::sample::Sample;
use crate::design::subsampling::estimate_subsampling;
use crate::error::EstimateError;
use crate::measure::Measure;
use crate::model::measurement::MeasurementModel;

/// The ways in which the sample departs from careful counts of single whole trees.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DesignSummary {
    /// Set if a record covers more or less than one tree's length of row.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub panels: Option<PanelSummary>,
    /// Set if some trees were counted in part.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub parts: Option<PartSummary>,
    /// Set if quick counts were calibrated.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub quick_counts: Option<QuickCountSummary>,
}

/// Panels, plots or lengths of row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PanelSummary {
    /// The number of records.
    pub panel_count: u64,
    /// The mean number of trees in one.
    pub trees_per_panel: f64,
}

/// Limbs, sides or other parts of trees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PartSummary {
    /// The number of records that were counted in part.
    pub record_count: u64,
    /// The mean fraction of such a tree that was counted.
    pub mean_fraction: f64,
    /// The relative sd of the total from not knowing how much more one side of the rows bears; 0 without sides.
    pub side_sd: f64,
    /// `None` unless two parts of some tree were counted separately, and two trees of some block.
    pub tradeoff: Option<PartTradeoff>,
}

/// More parts on each tree against more trees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PartTradeoff {
    /// The fraction of the total's sampling variance that counting the sampled trees in full would remove.
    pub within_tree_fraction: f64,
    /// The sampling error after counting twice the parts of the same trees, over the present one.
    pub error_with_double_parts: f64,
    /// The same after counting twice the trees.
    pub error_with_double_trees: f64,
    /// More parts pay better if reaching a new tree costs more than this multiple of counting its sampled parts.
    /// `None` if every tree has been sampled.
    pub break_even_cost: Option<f64>,
    /// Whether they do at [`Self::ASSUMED_COST`].
    pub prefers_more_parts: bool,
}

impl PartTradeoff {
    /// The cost of reaching and marking a new tree, over that of counting its sampled parts.
    pub const ASSUMED_COST: f64 = 1.0;
}

/// Quick counts and their calibration.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct QuickCountSummary {
    /// What the careful values are.
    pub measure: Measure,
    /// In order of name.
    pub counters: Vec<Calibration>,
    /// The fraction of the variance among trees that their quick counts explain.
    pub explained_fraction: f64,
    /// The number of quick counts for each careful one that gives the narrowest range for the work, at
    /// [`Self::ASSUMED_COST`]. At 1, quick counts do not pay.
    pub best_quick_per_careful: f64,
}

impl QuickCountSummary {
    /// The cost of a careful count over that of a quick one.
    pub const ASSUMED_COST: f64 = 10.0;
}

/// One counter's quick counts against the careful values.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Calibration {
    /// The counter's name, if the records give one.
    pub counter: Option<String>,
    /// The number of records with both a quick count and a careful value.
    pub paired_count: u64,
    /// The number with only a quick count.
    pub quick_only_count: u64,
    /// The quick count for each fruit on the tree, which is the fraction seen; or else for each kilogram.
    pub ratio: Summary,
    /// The quick count and the careful value for one tree of each paired record.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub pairs: Vec<[f64; 2]>,
}

impl DesignSummary {
    /// Whether every record is a careful count of one whole tree.
    pub fn is_empty(&self) -> bool {
        self.panels.is_none() && self.parts.is_none() && self.quick_counts.is_none()
    }

    pub(crate) fn new(
        sample: &Sample,
        model: &MeasurementModel,
        level: Level,
    ) -> Result<Self, EstimateError> {
        let sizes = WeightedMean::from_pairs(sample.units().map(|unit| (1.0, unit.tree_count)));
        let panels = sizes.mean().filter(|_| sample.units().any(|unit| unit.tree_count != 1.0));
        let fractions = sample.units().filter(|unit| unit.fraction < 1.0).map(|unit| (1.0, unit.fraction));
        let fractions = WeightedMean::from_pairs(fractions);
        Ok(Self {
            panels: panels.map(|trees_per_panel| PanelSummary {
                panel_count: sizes.total_weight as u64,
                trees_per_panel,
            }),
            parts: fractions.mean().map(|mean_fraction| PartSummary {
                record_count: fractions.total_weight as u64,
                mean_fraction,
                side_sd: model.side_variance.sqrt(),
                tradeoff: compare_parts_with_trees(sample, mean_fraction),
            }),
            quick_counts: summarize_quick_counts(model, level)?,
        })
    }
}

/// From the classical variance of a two-stage sample.
fn compare_parts_with_trees(sample: &Sample, fraction: f64) -> Option<PartTradeoff> {
    let (moments, subsampling) = (sample.compute_moments(), estimate_subsampling(&sample.strata));
    subsampling.iter().find(|own| own.degrees_of_freedom > 0.0)?;
    let sds = shrink_stratum_sds(&moments)?;
    let (mut between, mut within, mut with_double_trees) = (0.0, 0.0, 0.0);
    let (mut unit_count, mut added_count) = (0.0, 0.0);
    for (index, own) in moments.iter().enumerate().filter(|(_, own)| own.mean > 0.0) {
        let stratum = &sample.strata[index];
        let (size, capacity) =
            (stratum.tree_count as f64, stratum.tree_count as f64 / stratum.mean_unit_size());
        let within_variance = subsampling[index].squared_cv * (size * own.mean).powi(2);
        let between_variance = ((size * sds[index]).powi(2) - within_variance).max(0.0);
        let doubled_count = capacity.min(2.0 * own.count);
        between += between_variance * (own.count.recip() - capacity.recip());
        within += within_variance / own.count;
        with_double_trees +=
            between_variance * (doubled_count.recip() - capacity.recip()) + within_variance / doubled_count;
        unit_count += own.count;
        added_count += doubled_count - own.count;
    }
    let (variance, doubled_fraction) = (between + within, (2.0 * fraction).min(1.0));
    let with_double_parts = between + within * (doubled_fraction.recip() - 1.0) / (fraction.recip() - 1.0);
    // Each gain is for the work of counting one tree's sampled parts.
    let part_gain = (variance - with_double_parts) / (unit_count * (doubled_fraction / fraction - 1.0));
    let tree_gain = (added_count > 0.5).then(|| (variance - with_double_trees) / added_count);
    let break_even_cost = tree_gain.map(|gain| (gain / part_gain - 1.0).max(0.0));
    (within > 0.0).then(|| PartTradeoff {
        within_tree_fraction: within / variance,
        error_with_double_parts: (with_double_parts / variance).sqrt(),
        error_with_double_trees: (with_double_trees / variance).sqrt(),
        break_even_cost,
        prefers_more_parts: break_even_cost.is_none_or(|cost| cost < PartTradeoff::ASSUMED_COST),
    })
}

fn summarize_quick_counts(
    model: &MeasurementModel,
    level: Level,
) -> Result<Option<QuickCountSummary>, EstimateError> {
    let Some(fitted) = &model.quick_counts else { return Ok(None) };
    let counters = fitted.counters.iter().zip(&model.ratio_draws).map(|(counter, draws)| {
        Ok(Calibration {
            counter: counter.name.clone(),
            paired_count: counter.pairs.len() as u64,
            quick_only_count: counter.quick_only_count as u64,
            ratio: Summary::from_draws(draws, level)?,
            pairs: counter.pairs.clone(),
        })
    });
    // The optimum of double sampling for regression. It pays only if its variance is below that of careful counts.
    let (explained, cost) = (fitted.explained_fraction, QuickCountSummary::ASSUMED_COST);
    let is_useful = (1.0 - explained).sqrt() + (explained / cost).sqrt() < 1.0;
    Ok(Some(QuickCountSummary {
        measure: fitted.measure,
        counters: counters.collect::<Result<_, EstimateError>>()?,
        explained_fraction: explained,
        best_quick_per_careful: if is_useful { (cost * explained / (1.0 - explained)).sqrt() } else { 1.0 },
    }))
}
