//! Detects a total or a mean among data rows by its values.

/// The prior odds that a table ends in an unlabelled sum rather than an unlabelled mean.
const MEAN_PRIOR_RATIO: f64 = 300.0;
/// The probability that integer data continue with a half, and with other decimals.
const HALF_PROBABILITY: f64 = 1e-3;
const DECIMALS_PROBABILITY: f64 = 5e-6;

#[derive(Clone, Copy)]
struct RunningStatistics {
    sum: f64,
    count: u64,
    nonzero_count: u64,
    min: f64,
    max: f64,
    is_integer: bool,
}

impl RunningStatistics {
    const EMPTY: Self = Self {
        sum: 0.0,
        count: 0,
        nonzero_count: 0,
        min: f64::INFINITY,
        max: f64::NEG_INFINITY,
        is_integer: true,
    };

    /// NaN is a blank cell.
    #[inline]
    fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.sum += value;
            self.count += 1;
            self.nonzero_count += u64::from(value != 0.0);
            self.is_integer = self.is_integer && is_integer(value);
            if value < self.min || value > self.max {
                (self.min, self.max) = (self.min.min(value), self.max.max(value));
            }
        }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            count: self.count + other.count,
            nonzero_count: self.nonzero_count + other.nonzero_count,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            is_integer: self.is_integer & other.is_integer,
        }
    }

    /// If `value` equals the sum or the mean to its last digit: the approximate probability that a data row
    /// would too, and whether it is the sum.
    fn match_aggregate(&self, value: f64) -> Option<(f64, bool)> {
        let decimals = value.to_string().split_once('.').map_or(0, |(_, digits)| digits.len());
        let step = 0.1_f64.powi(decimals as i32).max(2e-9 * value.abs());
        let is_near = |target: f64| (value - target).abs() <= 0.5001 * step;
        let uniform_probability = (step / (self.max - self.min)).min(1.0);
        if self.nonzero_count > 1 && is_near(self.sum) {
            // A new value exceeds the maximum with probability 1 / (n + 1), and then follows a fitted Pareto
            // tail.
            let term_count = self.nonzero_count as f64;
            let tail_index = (self.max * term_count / self.sum).ln().abs().recip().min(term_count);
            let exceedance_probability =
                step / value * (self.max / self.sum).powf(tail_index) / (term_count + 1.0);
            // Small counts often equal a sum by coincidence.
            let exceedance_probability =
                if value < 10.0 * step { step / value } else { exceedance_probability };
            return Some((
                if self.min >= 0.0 {
                    exceedance_probability.abs()
                } else {
                    uniform_probability * MEAN_PRIOR_RATIO
                },
                true,
            ));
        }
        let has_more_digits = self.is_integer && decimals > 0 && self.count > 2;
        let digits_probability =
            if is_integer(2.0 * value) { HALF_PROBABILITY } else { DECIMALS_PROBABILITY };
        let probability = uniform_probability * if has_more_digits { digits_probability } else { 1.0 };
        (self.count > 1 && is_near(self.sum / self.count as f64)).then_some((probability, false))
    }
}

/// The values of one measured column. A run is the rows since the last summary, empty row or change of block.
#[derive(Clone)]
pub(super) struct ColumnAggregate {
    pub column: usize,
    /// Whether a row must match in this column to be a summary. Other columns only add evidence.
    pub is_essential: bool,
    /// The run's last two values, the newest first. They are not yet in `run`.
    pub tail: [f64; 2],
    run: RunningStatistics,
    previous_run: RunningStatistics,
    earlier_runs: RunningStatistics,
}

impl ColumnAggregate {
    pub fn new(column: usize, is_essential: bool) -> Self {
        let [run, previous_run, earlier_runs] = [RunningStatistics::EMPTY; 3];
        Self { column, is_essential, tail: [f64::NAN; 2], run, previous_run, earlier_runs }
    }

    /// Returns whether `value` is the first of the run to have decimals.
    #[inline]
    pub fn push(&mut self, value: f64) -> bool {
        self.run.add(self.tail[1]);
        self.tail = [value, self.tail[0]];
        self.run.is_integer
            && self.run.count > 1
            && !is_integer(value)
            && !value.is_nan()
            && is_integer(self.tail[1])
    }

    pub fn end_run(&mut self) {
        let run = self.get_scopes(0)[0];
        if self.run.count > 0 || self.tail.iter().any(|value| !value.is_nan()) {
            (self.earlier_runs, self.previous_run) = (self.earlier_runs.merge(run), run);
        }
        (self.run, self.tail) = (RunningStatistics::EMPTY, [f64::NAN; 2]);
    }

    /// The run and the whole column, each without its last `skip` rows.
    fn get_scopes(&self, skip: usize) -> [RunningStatistics; 2] {
        let mut run = self.run;
        self.tail[skip..].iter().for_each(|&value| run.add(value));
        [if run.count == 0 { self.previous_run } else { run }, self.earlier_runs.merge(run)]
    }

    /// Whether `value` is over five times the column's largest magnitude so far.
    pub fn is_outlier(&self, value: f64) -> bool {
        let [_, all] = self.get_scopes(0);
        all.count > 1 && value.abs() > 5.0 * all.max.max(-all.min)
    }
}

#[inline]
fn is_integer(value: f64) -> bool {
    // Adding 2^52 rounds away any fraction, and is cheaper than a conversion.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    value.abs() + SHIFT - SHIFT == value.abs()
}

/// The probability that a data row would match the rows above it, excluding their last `skip`, as closely as
/// a row with `values` does. Infinite if it does not match.
pub(super) fn compute_coincidence(
    columns: &[ColumnAggregate],
    values: impl Fn(&ColumnAggregate) -> f64,
    skip: usize,
    is_unlabelled: bool,
) -> f64 {
    let compute_in_scope = |scope: usize| {
        let (mut product, mut has_sum) = (None, false);
        for column in columns.iter().filter(|column| !values(column).is_nan()) {
            match column.get_scopes(skip)[scope].match_aggregate(values(column)) {
                Some((probability, is_sum)) => {
                    (product, has_sum) = (Some(probability * product.unwrap_or(1.0)), has_sum || is_sum);
                }
                None if column.is_essential => return None,
                None => {}
            }
        }
        Some(product? * if is_unlabelled && !has_sum { MEAN_PRIOR_RATIO } else { 1.0 })
    };
    (0..2).filter_map(compute_in_scope).fold(f64::INFINITY, f64::min)
}
