//! Variates in batches, from SIMD samplers for the common families.

use fearless_simd::{Level, dispatch, prelude::*};
use windrow_dist::vector::{self, EXP_BOUND, LANES, Lanes};
use windrow_dist::{Family, Law};

use crate::simd_rng::{MAX_NORMAL, SimdRng};
use crate::streams::Stream;

/// Variates are drawn this many at a time, into buffers that fit in the L1 cache.
pub(crate) const BATCH_LENGTH: usize = 256;

/// The number of vectors that [`SimdRng::next_normals`] returns.
pub(crate) const GROUP_LENGTH: usize = 4;

pub(crate) fn is_vectorised(law: &Law) -> bool {
    !matches!(Kernel::from_law(law), Kernel::Scalar)
}

/// One batch, for a caller that has no SIMD kernel of its own.
pub(crate) fn sample_batch(law: &Law, rng: &mut Stream) -> [f64; BATCH_LENGTH] {
    let mut values = [0.0; BATCH_LENGTH];
    dispatch!(Level::new(), simd => {
        let mut groups = [[Lanes::splat(simd, 0.0); GROUP_LENGTH]; BATCH_LENGTH / LANES / GROUP_LENGTH];
        fill(law, &mut groups, BATCH_LENGTH, &mut SimdRng::new(simd, rng), rng);
        for (&lanes, out) in groups.as_flattened().iter().zip(values.chunks_mut(LANES)) {
            vector::store(lanes, out);
        }
    });
    values
}

/// How a law's values are drawn.
enum Kernel {
    Constant(f64),
    Normal { mean: f64, sd: f64 },
    HalfNormal { scale: f64 },
    LogNormal { log_mean: f64, log_sd: f64 },
    Uniform { lower: f64, width: f64 },
    Exponential { mean: f64 },
    Gamma { shape: f64, rate: f64 },
    Scalar,
}

impl Kernel {
    #[inline(always)]
    fn from_law(law: &Law) -> Self {
        match law.family() {
            Family::Constant { value } => Self::Constant(value),
            Family::Normal { mean, sd } => Self::Normal { mean, sd },
            Family::HalfNormal { scale } => Self::HalfNormal { scale },
            Family::LogNormal { log_mean, log_sd } if log_mean.abs() + MAX_NORMAL * log_sd <= EXP_BOUND => {
                Self::LogNormal { log_mean, log_sd }
            }
            Family::Uniform { lower, upper } => Self::Uniform { lower, width: upper - lower },
            Family::Exponential { rate } => Self::Exponential { mean: rate.recip() },
            // Above this shape, rounding error would dominate the rejection test.
            Family::Gamma { shape, rate } if (1.0..1e9).contains(&shape) => Self::Gamma { shape, rate },
            _ => Self::Scalar,
        }
    }
}

/// Draws at least the first `requested_count` values of `out`.
#[inline(always)]
pub(crate) fn fill<S: Simd>(
    law: &Law,
    out: &mut [[Lanes<S>; GROUP_LENGTH]],
    requested_count: usize,
    simd_rng: &mut SimdRng<S>,
    rng: &mut Stream,
) {
    // Normals are transformed in a second pass: one long chain of operations would stall the CPU.
    match Kernel::from_law(law) {
        Kernel::Constant(value) => out.fill([Lanes::splat(out[0][0].simd, value); GROUP_LENGTH]),
        Kernel::Normal { mean, sd } => {
            for z in fill_normals(out, simd_rng) {
                *z = *z * sd + mean;
            }
        }
        Kernel::HalfNormal { scale } => {
            for z in fill_normals(out, simd_rng) {
                *z = z.abs() * scale;
            }
        }
        Kernel::LogNormal { log_mean, log_sd } => {
            for z in fill_normals(out, simd_rng) {
                *z = vector::exp_bounded(*z * log_sd + log_mean);
            }
        }
        Kernel::Uniform { lower, width } => {
            for lanes in out.as_flattened_mut() {
                *lanes = simd_rng.next_uniforms() * width + lower;
            }
        }
        Kernel::Exponential { mean } => {
            for lanes in out.as_flattened_mut() {
                *lanes = vector::ln(simd_rng.next_uniforms()) * -mean;
            }
        }
        Kernel::Gamma { shape, rate } => {
            transform_to_gamma(law, shape, rate, fill_normals(out, simd_rng), simd_rng, rng)
        }
        Kernel::Scalar => {
            for index in 0..requested_count {
                out.as_flattened_mut()[index / LANES][index % LANES] = law.sample(rng);
            }
        }
    }
}

#[inline(always)]
fn fill_normals<'a, S: Simd>(
    out: &'a mut [[Lanes<S>; GROUP_LENGTH]],
    simd_rng: &mut SimdRng<S>,
) -> &'a mut [Lanes<S>] {
    for group in out.iter_mut() {
        *group = simd_rng.next_normals();
    }
    out.as_flattened_mut()
}

/// One round of Marsaglia and Tsang's (2000) method. Rejected lanes are redrawn by the scalar sampler.
#[inline(always)]
fn transform_to_gamma<S: Simd>(
    law: &Law,
    shape: f64,
    rate: f64,
    out: &mut [Lanes<S>],
    simd_rng: &mut SimdRng<S>,
    rng: &mut Stream,
) {
    let d = shape - 1.0 / 3.0;
    let c = (9.0 * d).sqrt().recip();
    for lanes in out {
        let z = *lanes;
        let root = z * c + 1.0;
        let v = root * root * root;
        let (uniform, square) = (simd_rng.next_uniforms(), z * z);
        *lanes = v * (d / rate);
        // With x = cz, the log acceptance probability is 3d (ln(1 + x) − x + x²/2 − x³/3), which by Taylor's
        // theorem exceeds −3d x⁴ / (4 min(1, 1 + x)). For large shapes this squeeze accepts nearly every
        // lane.
        if (square * square).simd_lt((1.0 - uniform) * root.min(1.0) * (108.0 * d)).all_true() {
            continue;
        }
        // The logarithm of a negative `v` is NaN, which fails the comparison as it should.
        let accepted = vector::ln(uniform).simd_lt(square * 0.5 + (1.0 - v + vector::ln(v)) * d);
        let mut rejected = (!accepted).to_bitmask();
        while rejected != 0 {
            lanes[rejected.trailing_zeros() as usize] = law.sample(rng);
            rejected &= rejected - 1;
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::streams::Streams;

    pub const KERNELS: [&str; 8] = [
        "normal(80,8)",
        "half-normal(3)",
        "lognormal(1,0.8)",
        "uniform(2,5)",
        "exponential(0.3)",
        "gamma(1,2)",
        "gamma(40,0.5)",
        "beta(2,3)",
    ];

    #[test]
    fn every_kernel_passes_kolmogorov_test() {
        const SIZE: usize = 1 << 17;
        for text in KERNELS {
            let (law, mut rng) = (text.parse::<Law>().unwrap(), Streams::new(3).stream(0));
            let mut values: Vec<f64> =
                (0..SIZE / BATCH_LENGTH).flat_map(|_| sample_batch(&law, &mut rng)).collect();
            values.sort_unstable_by(f64::total_cmp);
            let differences =
                (0..SIZE).step_by(16).map(|rank| (law.cdf(values[rank]) - rank as f64 / SIZE as f64).abs());
            // The Kolmogorov statistic exceeds 1.95 with probability 0.001.
            let statistic = differences.fold(0.0, f64::max) * (SIZE as f64).sqrt();
            assert!(statistic < 1.95, "{text}: {statistic}");
        }
    }
}
