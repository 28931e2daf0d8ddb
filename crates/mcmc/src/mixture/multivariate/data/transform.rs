//! The monotone map of one column to the scale on which components are elliptical.

/// The origins that are tried for a skewed column lie beyond its extreme by these multiples of the distance from
/// the extreme to the median. A smaller offset corrects a stronger skew.
const ORIGIN_OFFSETS: [f64; 3] = [1.5, 0.4, 0.1];

/// The number of transforms that [`list_transforms`] gives.
pub const TRANSFORM_COUNT: usize = 1 + 2 * ORIGIN_OFFSETS.len();

/// z = (x − `origin`) / `scale`, followed by asinh(z) if the column is skewed.
///
/// Over the data, asinh acts as a shifted logarithm. Unlike one, it is defined for any new value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Transform {
    pub origin: f64,
    pub scale: f64,
    pub is_skewed: bool,
}

impl Transform {
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        let z = (value - self.origin) / self.scale;
        // `f64::asinh` is three times slower, for a relative accuracy near 0 that is of no use here.
        if self.is_skewed { (z.abs() + (z * z + 1.0).sqrt()).ln().copysign(z) } else { z }
    }

    pub fn invert(&self, transformed: f64) -> f64 {
        self.origin + self.scale * if self.is_skewed { transformed.sinh() } else { transformed }
    }

    /// The log of the derivative at `value`.
    #[inline]
    pub fn compute_ln_jacobian(&self, value: f64) -> f64 {
        let z = if self.is_skewed { (value - self.origin) / self.scale } else { 0.0 };
        -(self.scale * (1.0 + z * z).sqrt()).ln()
    }
}

/// The sum of the log derivatives at the cells of the row-major `rows` that are not missing.
pub fn sum_ln_jacobians(rows: &[f64], transforms: &[Transform]) -> f64 {
    let cells = rows.iter().zip(transforms.iter().cycle()).filter(|(value, _)| !value.is_nan());
    cells.map(|(&value, transform)| transform.compute_ln_jacobian(value)).sum()
}

/// The candidates for a column with these `sorted` values, which are not all equal: the linear one, then those for
/// a right skew, then those for a left skew. They follow any change of unit or origin.
pub fn list_transforms(sorted: &[f64]) -> [Transform; TRANSFORM_COUNT] {
    let (trimmed_count, last) = (sorted.len() / 200, sorted.len() - 1);
    let median = sorted[last / 2].midpoint(sorted[sorted.len() / 2]);
    let widths = [sorted.len() / 4, 0].map(|index| sorted[last - index] - sorted[index]);
    let scale = if widths[0] > 0.0 { widths[0] } else { widths[1] };
    let mut transforms = [Transform { origin: median, scale, is_skewed: false }; TRANSFORM_COUNT];
    let extremes = [(sorted[trimmed_count], -1.0), (sorted[last - trimmed_count], 1.0)];
    for (side, (extreme, sign)) in transforms[1..].chunks_mut(ORIGIN_OFFSETS.len()).zip(extremes) {
        for (transform, multiple) in side.iter_mut().zip(ORIGIN_OFFSETS) {
            let offset = multiple * (extreme - median).abs().max(0.1 * scale);
            *transform = Transform { origin: extreme + sign * offset, scale: 0.25 * offset, is_skewed: true };
        }
    }
    transforms
}
