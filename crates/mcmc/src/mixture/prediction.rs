//! What a fitted model says about each of some rows.

/// A row is an outlier if each component gives less than this probability to rows that lie as far out.
pub const OUTLIER_TAIL_PROBABILITY: f64 = 0.001;
/// A probability below this is the floor of the vector exponential, and is reported as 0.
const MIN_PROBABILITY: f64 = 1e-120;

/// The group, the probabilities and the log density of each row.
///
/// The classes are the model's groups, and then its extra zeros if it has any. A row without any value has no
/// group, and NaN for its probabilities and its log density.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// The number of classes.
    pub class_count: usize,
    /// The index of each row's most probable class.
    pub groups: Vec<Option<usize>>,
    /// The probability of each class, row after row.
    pub probabilities: Vec<f64>,
    /// The log of the posterior predictive density of each row's values, or of their probability if they are counts
    /// or bounds. It is −∞ for a value that the model cannot produce.
    pub ln_densities: Vec<f64>,
    /// Whether each row is unlike every group: see [`OUTLIER_TAIL_PROBABILITY`].
    pub outliers: Vec<bool>,
}

impl Predictions {
    pub(super) fn new(class_count: usize) -> Self {
        Self {
            class_count,
            groups: Vec::new(),
            probabilities: Vec::new(),
            ln_densities: Vec::new(),
            outliers: Vec::new(),
        }
    }

    /// The probability of each class for one row. Like indexing, it panics if there is no such row.
    pub fn get_probabilities(&self, row: usize) -> &[f64] {
        &self.probabilities[row * self.class_count..][..self.class_count]
    }

    /// Gives `row` to `group` with certainty, as a known label does.
    pub fn assign_group(&mut self, row: usize, group: usize) {
        self.groups[row] = Some(group);
        let probabilities = self.probabilities[row * self.class_count..][..self.class_count].iter_mut();
        probabilities.enumerate().for_each(|(class, probability)| *probability = f64::from(class == group));
    }

    pub(super) fn push(&mut self, probabilities: &[f64], ln_density: f64, is_outlier: bool) {
        let known = (0..probabilities.len()).filter(|&class| !probabilities[class].is_nan());
        self.groups.push(known.max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])));
        self.probabilities.extend(
            probabilities
                .iter()
                .map(|&value| if value < MIN_PROBABILITY { 0.0 } else { value.clamp(0.0, 1.0) }),
        );
        self.ln_densities.push(ln_density);
        self.outliers.push(is_outlier);
    }

    pub(super) fn push_empty(&mut self) {
        self.push(&vec![f64::NAN; self.class_count], f64::NAN, false);
    }

    pub(super) fn concatenate(class_count: usize, parts: Vec<Self>) -> Self {
        let mut all = Self::new(class_count);
        for part in parts {
            all.groups.extend(part.groups);
            all.probabilities.extend(part.probabilities);
            all.ln_densities.extend(part.ln_densities);
            all.outliers.extend(part.outliers);
        }
        all
    }
}
