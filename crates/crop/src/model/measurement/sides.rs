//! The excess of one side of the rows over the other, which counting more trees on that side cannot average out.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::part::Part;
use crate::data::stratum::{Tree, ValidatedStratum};
use crate::data::survey::SampledTree;
use crate::model::priors::{Normal, SIDE_ASYMMETRY_SD, SIDE_ASYMMETRY_WEIGHT, SIDE_EXCESS_SD};

/// A side bears at least this fraction of the average of the two.
const MIN_RELATIVE_CROP: f64 = 0.1;

/// A pair of opposite sides. The first bears `1 + excess` times the average of the two, and the second `1 - excess`.
pub(super) struct SideEffect {
    pub excess_sd: f64,
    /// The derivative of each stratum's sample total with respect to the excess, over that total.
    pub sensitivities: Vec<f64>,
}

/// Estimates each excess from the trees counted on both sides, and corrects those counted on one.
pub(super) fn fit_side_effects(records: &[SampledTree], strata: &mut [ValidatedStratum]) -> Vec<SideEffect> {
    let get_parts = |tree: &Tree| records[tree.record_index].parts.as_slice();
    let list_sides = |stratum: &ValidatedStratum| -> BTreeSet<&str> {
        stratum.sample.iter().flat_map(get_parts).filter_map(|part| part.side.as_deref()).collect()
    };
    // Two names are opposite if they are the only ones in some stratum. Each maps to the first of its pair.
    let mut first_sides = BTreeMap::new();
    for sides in strata.iter().map(list_sides).filter(|sides| sides.len() == 2) {
        let names = Vec::from_iter(sides);
        if names.iter().all(|name| !first_sides.contains_key(name)) {
            first_sides.extend(names.iter().map(|&name| (name, names[0])));
        }
    }
    strata.iter().flat_map(list_sides).for_each(|name| _ = first_sides.entry(name).or_insert(name));

    let fit_pair = |first: &str| {
        let get_sign = |part: &Part| match part.side.as_deref() {
            Some(side) if first_sides[side] == first => Some(if side == first { 1.0 } else { -1.0 }),
            _ => None,
        };
        let both_sides = strata.iter().flat_map(|stratum| &stratum.sample).filter_map(|tree| {
            let [one, other] = get_parts(tree) else { return None };
            let (sign, other_sign) = (get_sign(one)?, get_sign(other)?);
            (sign != other_sign).then_some((sign * (one.amount - other.amount), one.amount + other.amount))
        });
        let excess = estimate_excess(&both_sides.collect::<Vec<_>>());
        let correct_stratum = |stratum: &mut ValidatedStratum| {
            let (mut derivative, mut total) = (0.0, f64::MIN_POSITIVE);
            for tree in &mut stratum.sample {
                let sign = if let [only] = get_parts(tree) { get_sign(only) } else { None };
                let relative_crop = (1.0 + sign.unwrap_or_default() * excess.mean).max(MIN_RELATIVE_CROP);
                tree.scale_fraction(relative_crop);
                let amount = tree.unit.tree_count * tree.count.or(tree.kg).unwrap_or_default();
                derivative -= sign.unwrap_or_default() * amount / relative_crop;
                total += amount;
            }
            derivative / total
        };
        SideEffect { excess_sd: excess.sd, sensitivities: strata.iter_mut().map(correct_stratum).collect() }
    };
    let effects = BTreeSet::from_iter(first_sides.values().copied()).into_iter().map(fit_pair);
    effects.filter(|effect| effect.sensitivities.iter().any(|&sensitivity| sensitivity != 0.0)).collect()
}

/// The posterior of the excess. Each of `trees` is the first side less the second, and their sum.
fn estimate_excess(trees: &[(f64, f64)]) -> Normal {
    let sum = |term: &dyn Fn(f64, f64) -> f64| trees.iter().map(|&(a, b)| term(a, b)).sum::<f64>();
    let (total, squared_totals) = (sum(&|_, total| total), sum(&|_, total| total * total));
    if total == 0.0 {
        return Normal { mean: 0.0, sd: SIDE_EXCESS_SD };
    }
    let (ratio, effective_count) = (sum(&|difference, _| difference) / total, total * total / squared_totals);
    let squares = sum(&|difference, total| (difference - ratio * total).powi(2)) / squared_totals;
    let asymmetry = (effective_count * squares + SIDE_ASYMMETRY_WEIGHT * SIDE_ASYMMETRY_SD.powi(2))
        / (effective_count - 1.0 + SIDE_ASYMMETRY_WEIGHT);
    let (data_precision, prior_precision) = (effective_count / asymmetry, SIDE_EXCESS_SD.powi(-2));
    let precision = data_precision + prior_precision;
    Normal { mean: ratio * data_precision / precision, sd: precision.sqrt().recip() }
}
