//! Sums of independent variance estimates.

/// A sum of variance estimates, with Satterthwaite's degrees of freedom.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VarianceSum {
    pub variance: f64,
    squared_terms: f64,
}

impl VarianceSum {
    /// A term with under one degree of freedom counts as having one.
    pub fn add(&mut self, variance: f64, degrees_of_freedom: f64) {
        self.variance += variance;
        self.squared_terms += variance * variance / degrees_of_freedom.max(1.0);
    }

    /// Zero if the variance is zero.
    pub fn degrees_of_freedom(self) -> f64 {
        self.variance * self.variance / self.squared_terms.max(f64::MIN_POSITIVE)
    }
}

/// Each item is a variance and its degrees of freedom.
impl FromIterator<(f64, f64)> for VarianceSum {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|(variance, degrees_of_freedom)| sum.add(variance, degrees_of_freedom));
        sum
    }
}
