//! Values that were rounded more coarsely than the rest, and so are heaped on round numbers.
//!
//! The rows that a heap holds beyond its neighbours' frequency stand for a wider interval. A narrow component
//! then gains nothing by sitting on the heap.

use std::collections::BTreeMap;

use super::interval::{Interval, sum_frequencies};

/// The ratios between one step and a coarser one; other steps are their products.
const STEP_RATIOS: [i64; 4] = [5, 2, 3, 7];
/// The multiples of a step are heaps if they hold this many times the rows of their neighbours, and the excess
/// is this many standard errors.
const MIN_HEAP_RATIO: f64 = 1.15;
const MIN_HEAP_Z: f64 = 4.0;
/// The Poisson log-likelihood ratio from which one tied value is a heap.
const MIN_TIE_EVIDENCE: f64 = 6.0;

/// Such a tie is spread over the span in which its neighbours hold this many times its rows.
const SPREAD_FACTOR: f64 = 3.0;

/// A step to which some of the values were rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Heaping {
    /// The step, a multiple of the finest one.
    pub step: f64,
    /// The fraction of the rows.
    #[cfg_attr(feature = "serde", serde(rename = "share"))]
    pub fraction: f64,
}

/// The frequency at each multiple of the finest step, in rising order.
type Lattice = Vec<(i64, f64)>;

/// Divides `rows`, which are sorted and lie on multiples of `step`, among that step and coarser ones.
pub fn split_by_step(rows: &[Interval], step: f64) -> Vec<Interval> {
    let finest = rows.iter().map(|row| ((row.value / step).round() as i64, row.frequency)).collect();
    let mut pending: BTreeMap<i64, Lattice> = BTreeMap::from([(1, finest)]);
    let mut levels = Vec::new();
    while let Some((multiple, mut lattice)) = pending.pop_first() {
        lattice.sort_by_key(|site| site.0);
        lattice.dedup_by(|later, kept| {
            kept.1 += if later.0 == kept.0 { later.1 } else { 0.0 };
            later.0 == kept.0
        });
        for ratio in STEP_RATIOS {
            if let Some(excess) = extract_excess(&mut lattice, multiple, ratio) {
                pending.entry(multiple * ratio).or_default().extend(excess);
            }
        }
        levels.push((multiple, lattice));
    }
    share_zeros(&mut levels);
    let to_intervals = |(multiple, lattice): (i64, Lattice)| {
        let sites = lattice.into_iter().filter(|site| site.1 > 0.0);
        sites.map(move |(index, frequency)| {
            Interval::centred(index as f64 * step, multiple as f64 * step, frequency)
        })
    };
    levels.into_iter().flat_map(to_intervals).collect()
}

/// Gives each coarser step the zeros that it would have rounded, going by the finest step's rows near zero. An
/// excess at zero cannot be taken as it stands, since some zeros may be extra.
fn share_zeros(levels: &mut [(i64, Lattice)]) {
    let Some(((_, finest), coarser)) = levels.split_first_mut() else { return };
    let Some(zero) = finest.iter().position(|site| site.0 == 0) else { return };
    for (multiple, lattice) in coarser {
        let count_near = |sign: i64| {
            let side = finest.iter().filter(|site| site.0 * sign > 0);
            side.map(|site| site.1 * (0.5 * (*multiple + 1) as f64 - site.0.abs() as f64).clamp(0.0, 1.0))
                .sum::<f64>()
        };
        let (below, above) = (count_near(-1), count_near(1));
        let near_count = below + above + 2.0 * below.min(above) / (*multiple - 1) as f64;
        let far_count = finest.iter().map(|site| site.1).sum::<f64>() - finest[zero].1 - below - above;
        let moved = (near_count * lattice.iter().map(|site| site.1).sum::<f64>() / far_count.max(1.0))
            .min(finest[zero].1);
        finest[zero].1 -= moved;
        lattice.push((0, moved));
    }
}

/// Takes the excess rows off every `ratio`th site of a lattice with this `spacing`, if those are heaps.
fn extract_excess(lattice: &mut Lattice, spacing: i64, ratio: i64) -> Option<Lattice> {
    let get_neighbour_mean = |index: usize, distance: i64| {
        let nearby = &lattice[index.saturating_sub(2)..lattice.len().min(index + 3)];
        let neighbours = nearby.iter().filter(|site| (site.0 - lattice[index].0).abs() == distance * spacing);
        0.5 * neighbours.map(|site| site.1).sum::<f64>()
    };
    let sites: Vec<(usize, f64)> = (0..lattice.len())
        .filter(|&index| lattice[index].0 != 0 && lattice[index].0 % (spacing * ratio) == 0)
        .map(|index| (index, get_neighbour_mean(index, 1)))
        .collect();
    let get_excess = |&(index, baseline): &(usize, f64)| lattice[index].1 - baseline;
    // One spike is no evidence of a step.
    let largest = sites.iter().max_by(|a, b| get_excess(a).total_cmp(&get_excess(b)))?;
    let heaped: f64 = sites.iter().map(|site| lattice[site.0].1).sum::<f64>() - lattice[largest.0].1;
    let sum_at_distance = |distance: i64| {
        let is_at_distance =
            |index: i64| [distance, ratio - distance].contains(&(index / spacing).rem_euclid(ratio));
        let total: f64 = lattice.iter().filter(|site| is_at_distance(site.0)).map(|site| site.1).sum();
        (if ratio == 2 { total } else { 0.5 * total }) - get_neighbour_mean(largest.0, distance)
    };
    let adjacent = sum_at_distance(1);
    let is_heaped =
        heaped > MIN_HEAP_RATIO * adjacent && heaped - adjacent > MIN_HEAP_Z * (heaped + adjacent).sqrt();
    // Narrow groups at round numbers fall away on both sides, whereas heaps stand on a level base.
    let is_level = ratio < 5 || sum_at_distance(2) > 0.7 * adjacent - 2.0 * adjacent.sqrt();
    (is_heaped && is_level).then(|| {
        let take_excess = |(index, baseline): (usize, f64)| {
            let excess = (lattice[index].1 - baseline).max(0.0);
            lattice[index].1 -= excess;
            (lattice[index].0, excess)
        };
        sites.into_iter().map(take_excess).collect()
    })
}

/// Widens ties that lie on no common step, such as a minimum wage, by the density of `all_rows` nearby.
pub fn widen_ties(intervals: &mut [Interval], all_rows: &[Interval]) {
    for interval in intervals.iter_mut().filter(|interval| interval.frequency >= 3.0 && interval.value != 0.0)
    {
        let margin = 0.5 * interval.width().min(find_nearest_gap(all_rows, interval.value));
        let below =
            all_rows[..all_rows.partition_point(|row| row.value < interval.value - margin)].iter().rev();
        let above = all_rows[all_rows.partition_point(|row| row.value <= interval.value + margin)..].iter();
        // A tie at either end of the data, such as a ceiling, is left as it is.
        let (Some(below), Some(above)) = (measure_side(interval, below), measure_side(interval, above))
        else {
            continue;
        };
        let denser = if below.density > above.density { &below } else { &above };
        let (observed, expected) = (interval.frequency, denser.density * interval.width());
        let evidence = observed * (observed / expected).ln() - observed + expected;
        if denser.is_level && observed > expected && evidence > MIN_TIE_EVIDENCE {
            let room =
                (interval.value - all_rows[0].value).min(all_rows[all_rows.len() - 1].value - interval.value);
            let width = (SPREAD_FACTOR * denser.reach.max(observed / denser.density)).min(2.0 * room);
            *interval = Interval::centred(interval.value, width, observed);
        }
    }
}

/// The distance from the row at `value` to its nearest neighbour.
fn find_nearest_gap(rows: &[Interval], value: f64) -> f64 {
    let index = rows.partition_point(|row| row.value < value);
    let mut distances: Vec<f64> = rows[index.saturating_sub(2)..rows.len().min(index + 2)]
        .iter()
        .map(|row| (row.value - value).abs())
        .collect();
    distances.sort_by(f64::total_cmp);
    distances.get(1).copied().unwrap_or(f64::INFINITY)
}

/// The rows on one side of a tie, out to where they number half of its own.
struct Side {
    reach: f64,
    density: f64,
    /// Whether they lie evenly from the tie outwards. If they fall away or a gap parts them from it, the tie is a
    /// narrow group and not a heap.
    is_level: bool,
}

fn measure_side<'a>(tie: &Interval, rows: impl Iterator<Item = &'a Interval>) -> Option<Side> {
    let mut rows =
        rows.filter(|row| row.value != 0.0).map(|row| ((row.value - tie.value).abs(), row.frequency));
    let (mut row_count, mut reach, mut max_gap) = (0.0, 0.0, 0f64);
    // Within the tie's own width, the rows of its step are missing.
    while row_count < 0.5 * tie.frequency || reach < 0.99 * tie.width() {
        let (distance, frequency) = rows.next()?;
        (row_count, reach, max_gap) = (row_count + frequency, distance, max_gap.max(distance - reach));
    }
    let further_count: f64 =
        rows.take_while(|(distance, _)| *distance <= 2.01 * reach).map(|(_, frequency)| frequency).sum();
    let is_level = max_gap <= 0.51 * reach && further_count > 0.5 * row_count - row_count.sqrt();
    Some(Side { reach, density: row_count / reach, is_level })
}

/// The steps above `step` that hold at least 1% of the `intervals`, which are in rising order of width.
pub fn summarise_steps(intervals: &[Interval], step: f64) -> Vec<Heaping> {
    let row_count = sum_frequencies(intervals);
    let summarise =
        |level: &[Interval]| Heaping { step: level[0].width(), fraction: sum_frequencies(level) / row_count };
    let levels = intervals.chunk_by(|a, b| a.width() == b.width()).map(summarise);
    levels.filter(|heaping| heaping.step > 1.5 * step && heaping.fraction >= 0.01).collect()
}
