//! A few hundred counts with sizes, whose likelihood is nearly that of very many.
//!
//! Neighbouring rows are binned, and each bin is rebanded by two rows with its frequency, mean,
//! variance and skewness: a two-point Gauss rule. The search and the moves of a chain use these rows; each
//! draw is then corrected against the full data.

use super::interval::Interval;

/// Up to this many distinct rows are used as they are.
const MAX_UNCONDENSED_ROWS: usize = 400;
/// A bin holds at most this share of the rows.
const BIN_SHARE: f64 = 1.0 / 80.0;
/// The width of a bin, in interquartile ranges, or further out in distances from the median.
const BIN_WIDTH: f64 = 0.12;
/// Counts below this are never merged with other counts.
const LOW_COUNT: f64 = 32.0;
/// The width of a bin of low counts, and of a band of higher ones, in the log of exposure or trials.
const SIZE_WIDTH: f64 = 0.35;

/// A row that stands in for others.
pub struct PseudoObservation {
    pub row: Interval,
    /// The width of the bin of values that it comes from; zero if its own value is exact.
    pub width: f64,
}

/// Rows that may be merged, and the line along which they lie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Band {
    /// One low count, along the log of the size.
    Count(u8),
    /// Nearly one size, along value over size.
    Size(i16),
}

#[derive(Clone, Copy)]
struct BandedRow {
    band: Band,
    position: f64,
    row: Interval,
}

impl BandedRow {
    fn new(row: Interval) -> Self {
        let (band, position) = if row.value < LOW_COUNT {
            (Band::Count(row.value as u8), row.size.ln())
        } else {
            (Band::Size((row.size.ln() / SIZE_WIDTH).round() as i16), row.value / row.size)
        };
        Self { band, position, row }
    }
}

/// Pseudo-observations for `rows`, or `None` if they would save little.
pub fn condense(rows: &[Interval]) -> Option<Vec<PseudoObservation>> {
    if rows.len() <= MAX_UNCONDENSED_ROWS {
        return None;
    }
    let mut banded: Vec<BandedRow> = rows.iter().map(|&row| BandedRow::new(row)).collect();
    banded.sort_by(|a, b| a.band.cmp(&b.band).then(a.position.total_cmp(&b.position)));
    let capacity = BIN_SHARE * rows.iter().map(|row| row.frequency).sum::<f64>();
    let span_length = ((BIN_SHARE * rows.len() as f64) as usize).max(12);
    let mut merged = Vec::new();
    for band in banded.chunk_by(|a, b| a.band == b.band) {
        let [lower, median, upper] = [1, 2, 3].map(|quarter| band[quarter * band.len() / 4].position);
        let spans: Vec<_> = band
            .chunks_exact(span_length)
            .map(|span| (span[0].position, span[span_length - 1].position))
            .collect();
        let mut rest = band;
        while let Some(first) = rest.first() {
            let width = match first.band {
                Band::Count(_) => SIZE_WIDTH,
                _ => compute_max_width(&spans, first.position)
                    .min(BIN_WIDTH * (upper - lower).max((first.position - median).abs())),
            };
            let mut held = 0.0;
            let fits = |next: &&BandedRow| {
                held += next.row.frequency;
                held <= capacity && next.position - first.position <= width
            };
            let (bin, others) = rest.split_at(rest.iter().take_while(fits).count().max(1));
            // A clump that ends at a gap may be a whole group, which needs several bins.
            let last = bin[bin.len() - 1].position;
            let clump = others.first().is_none_or(|next| next.position - last > last - first.position);
            bin.chunks(bin.len().div_ceil(if clump { 6 } else { 1 })).for_each(|bin| merge(bin, &mut merged));
            rest = others;
        }
    }
    (3 * merged.len() <= 2 * rows.len()).then_some(merged)
}

/// The widest bin at `position`, given the ranges that equal numbers of rows span. Bins widen only
/// gradually away from a dense group, since the likelihood bends sharply at its edges.
fn compute_max_width(spans: &[(f64, f64)], position: f64) -> f64 {
    let allowed =
        |&(from, to): &(f64, f64)| 1.5 * (to - from) + 0.25 * (from - position).max(position - to).max(0.0);
    spans.iter().filter(|(from, to)| from < to).map(allowed).fold(f64::INFINITY, f64::min)
}

fn merge(bin: &[BandedRow], merged: &mut Vec<PseudoObservation>) {
    if bin.len() <= 2 {
        return merged.extend(bin.iter().map(|banded| PseudoObservation { row: banded.row, width: 0.0 }));
    }
    let rows: f64 = bin.iter().map(|banded| banded.row.frequency).sum();
    let mean_of = |term: &dyn Fn(&BandedRow) -> f64| {
        bin.iter().map(|banded| banded.row.frequency * term(banded)).sum::<f64>() / rows
    };
    let (min, max) = (bin[0].position, bin[bin.len() - 1].position);
    let mean = min + mean_of(&|banded| banded.position - min);
    let sd = mean_of(&|banded| (banded.position - mean).powi(2)).sqrt();
    let standardised = |power| mean_of(&|banded| ((banded.position - mean) / sd).powi(power));
    let (skew, kurtosis) = if sd > 0.0 { (standardised(3), standardised(4)) } else { (0.0, 1.8) };
    let below = 0.5 * (1.0 + skew / skew.hypot(2.0)) * rows;
    let odds = ((rows - below) / below).sqrt();
    let (lower, upper) = (mean - sd * odds, mean + sd / odds);
    // Rows spread evenly have a kurtosis of 1.8; others may hide a narrow group. And outside the bin a row
    // might be impossible, such as more successes than trials.
    if (kurtosis - 1.8).abs() > 0.3 + 4.0 / rows.sqrt() || lower < min || upper > max {
        let (low, high) = bin.split_at(bin.len() / 2);
        merge(low, merged);
        return merge(high, merged);
    }
    let size = mean_of(&|banded| banded.row.size);
    let create_row = |(position, frequency): (f64, f64)| {
        let (row, slope) = match bin[0].band {
            Band::Count(_) => (Interval { size: position.exp(), ..bin[0].row }, 0.0),
            Band::Size(_) => (Interval { value: position * size, size, ..bin[0].row }, size),
        };
        PseudoObservation { row: Interval { frequency, ..row }, width: 12f64.sqrt() * sd * slope }
    };
    merged.extend([(lower, below), (upper, rows - below)].map(create_row));
}
