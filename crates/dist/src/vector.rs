//! `exp` and `ln` on eight lanes at a time, with the same bits at every SIMD level.
//!
//! The slice functions pick the CPU's vector instructions at run time. The lane functions are for
//! fusing into a kernel of your own: mark it `#[inline(always)]` and enter it through
//! [`fearless_simd::dispatch!`].
//!
//! ```
//! use fearless_simd::{Level, dispatch, prelude::*};
//! use windrow_dist::vector::{self, LANES, Lanes};
//!
//! #[inline(always)]
//! fn sum_of_exps<S: Simd>(simd: S, values: &[f64]) -> f64 {
//!     let mut total = Lanes::splat(simd, 0.0);
//!     for chunk in values.chunks(LANES) {
//!         total += vector::exp(vector::load(simd, chunk, f64::NEG_INFINITY));
//!     }
//!     vector::sum(total)
//! }
//!
//! assert_eq!(dispatch!(Level::new(), simd => sum_of_exps(simd, &[0.0; 11])), 11.0);
//! ```
//!
//! The bits stay the same because the width is fixed and only correctly rounded operations are used.
//! A kernel keeps that property if it avoids `mul_add`, which fuses on some CPUs only, and adds up its
//! lanes with [`sum`].

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{Level, dispatch, f64x8, prelude::*, u64x8};

/// How many values a lane function takes at once, at every SIMD level.
pub const LANES: usize = 8;

/// [`LANES`] values.
pub type Lanes<S> = f64x8<S>;

/// [`exp_bounded`] is valid for arguments up to this size.
pub const EXP_BOUND: f64 = 708.0;

const MANTISSA_BITS: u32 = 52;
const TWO_TO_52: f64 = (1u64 << MANTISSA_BITS) as f64;

/// Adding this rounds to an integer, which is then in the low bits of the sum.
pub(crate) const ROUNDING_BIAS: f64 = 1.5 * TWO_TO_52;

/// ln 2 in two parts; the first has few enough bits that its product with an exponent is exact.
const LN_2_HEAD: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
const LN_2_TAIL: f64 = 4.749_325_039_031_672_6e-7;

/// eˣ in each lane, within 2 units in the last place, for any `x`.
#[inline(always)]
pub fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    if x.abs().simd_le(EXP_BOUND).all_true() {
        return exp_bounded(x);
    }
    // Lanes that underflow are computed from 0 instead, since underflow is slow on many CPUs.
    let underflows = x.simd_lt(-746.0);
    let zero = Lanes::splat(x.simd, 0.0);
    let (mantissa, exponent) = split_exp(underflows.select(zero, x.min(710.0)));
    // Half of the exponent goes into each factor, so that only the product can leave the normal range.
    let half = ((exponent - ROUNDING_BIAS) * 0.5 + ROUNDING_BIAS) - ROUNDING_BIAS;
    let power = times_power_of_two(mantissa, exponent - half)
        * times_power_of_two(Lanes::splat(x.simd, 1.0), half + ROUNDING_BIAS);
    x.is_nan().select(x, underflows.select(zero, power))
}

/// The same bits as [`exp`], without its branch, in lanes where |x| ≤ [`EXP_BOUND`].
///
/// Other lanes hold arbitrary values, which the caller must discard.
#[inline(always)]
pub fn exp_bounded<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let (mantissa, exponent) = split_exp(x);
    times_power_of_two(mantissa, exponent)
}

/// Splits eˣ into eʳ · 2ᵏ with |r| ≤ ln(2)/2, and returns eʳ and k + [`ROUNDING_BIAS`].
#[inline(always)]
fn split_exp<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let exponent = x * LOG2_E + ROUNDING_BIAS;
    let k = exponent - ROUNDING_BIAS;
    let r = (x - k * LN_2_HEAD) - k * LN_2_TAIL;
    // The (6, 6) Padé approximant (even + odd) / (even − odd) is within 2e-19 of eʳ.
    let square = r * r;
    let even = polynomial(square, [665_280.0, 75_600.0, 840.0, 1.0]);
    let odd = polynomial(square, [332_640.0, 10_080.0, 42.0]) * r;
    ((odd + odd) / (even - odd) + 1.0, exponent)
}

#[inline(always)]
fn times_power_of_two<S: Simd>(x: Lanes<S>, exponent_plus_rounder: Lanes<S>) -> Lanes<S> {
    Lanes::from_bits(x.to_bits() + (exponent_plus_rounder.to_bits() << MANTISSA_BITS))
}

/// The natural logarithm in each lane, within 2 units in the last place, for any `x`.
#[inline(always)]
pub fn ln<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let splat = |value| Lanes::splat(x.simd, value);
    if (x.simd_ge(f64::MIN_POSITIVE) & x.simd_le(f64::MAX)).all_true() {
        return ln_of_scaled(x, splat(0.0));
    }
    let is_subnormal = x.simd_lt(f64::MIN_POSITIVE);
    let scaled = x * is_subnormal.select(splat(TWO_TO_52), splat(1.0));
    let finite = ln_of_scaled(scaled, is_subnormal.select(splat(f64::from(MANTISSA_BITS)), splat(0.0)));
    let positive = x.simd_eq(f64::INFINITY).select(x, finite);
    let other = x.simd_eq(0.0).select(splat(f64::NEG_INFINITY), splat(f64::NAN));
    x.simd_gt(0.0).select(positive, other)
}

/// ln(x / 2^`scale_exponent`) for a positive normal `x`.
#[inline(always)]
fn ln_of_scaled<S: Simd>(x: Lanes<S>, scale_exponent: Lanes<S>) -> Lanes<S> {
    // x = (1 + f) · 2ᵏ, with 1 + f between √½ and √2.
    let one = 1f64.to_bits();
    let biased: u64x8<S> = (x.to_bits() + (one - FRAC_1_SQRT_2.to_bits())) >> MANTISSA_BITS;
    let f = Lanes::from_bits(x.to_bits() + one - (biased << MANTISSA_BITS)) - 1.0;
    let k = Lanes::from_bits(biased | TWO_TO_52.to_bits()) - (scale_exponent + (TWO_TO_52 + 1023.0));
    // ln(1 + f) = 2 atanh(s), whose first term 2s is f − sf.
    let s = f / (f + 2.0);
    let square = s * s;
    let series = polynomial(square, ATANH_SERIES) * square;
    k * LN_2_HEAD + (f - (s * (f - series) - k * LN_2_TAIL))
}

/// 2/3, 2/5, 2/7 and so on.
const ATANH_SERIES: [f64; 9] =
    [2. / 3., 2. / 5., 2. / 7., 2. / 9., 2. / 11., 2. / 13., 2. / 15., 2. / 17., 2. / 19.];

/// The polynomial with these coefficients, the constant first, by Horner's rule.
#[inline(always)]
pub fn polynomial<S: Simd, V: SimdFloat<S>, const N: usize>(x: V, coefficients: [V::Element; N]) -> V {
    let mut value = V::splat(x.token(), coefficients[N - 1]);
    for &coefficient in coefficients[..N - 1].iter().rev() {
        value = value * x + coefficient;
    }
    value
}

/// The first [`LANES`] of `values`, with `padding` in any remaining lanes.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64], padding: f64) -> Lanes<S> {
    if let Some(chunk) = values.first_chunk() {
        return Lanes::load_array_ref(simd, chunk);
    }
    Lanes::from_fn(simd, |lane| values.get(lane).copied().unwrap_or(padding))
}

/// Writes the first `out.len()` lanes, up to [`LANES`].
#[inline(always)]
pub fn store<S: Simd>(lanes: Lanes<S>, out: &mut [f64]) {
    match out.first_chunk_mut() {
        Some(chunk) => lanes.store_array(chunk),
        None => out.copy_from_slice(&lanes.to_array()[..out.len()]),
    }
}

/// The sum of the lanes, in a fixed order.
#[inline(always)]
pub fn sum<S: Simd>(lanes: Lanes<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Sums a function of the values in [`LANES`] interleaved parts, which vectorises and keeps a fixed order.
#[inline]
pub fn sum_by(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut parts = [0.0; LANES];
    for chunk in chunks {
        parts.iter_mut().zip(chunk).for_each(|(part, &value)| *part += term(value));
    }
    parts.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

/// The inner product over the length of the shorter slice, in four running sums, which vectorise.
#[inline]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    let length = left.len().min(right.len());
    let (left, left_remainder) = left[..length].as_chunks::<4>();
    let (right, right_remainder) = right[..length].as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (left, right) in left.iter().zip(right) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    let remainder: f64 = left_remainder.iter().zip(right_remainder).map(|(left, right)| left * right).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + remainder
}

/// Replaces each value with its [`exp`].
pub fn exp_in_place(values: &mut [f64]) {
    exp_at_level(Level::new(), values);
}

/// Replaces each value with its [`ln`].
pub fn ln_in_place(values: &mut [f64]) {
    ln_at_level(Level::new(), values);
}

fn exp_at_level(level: Level, values: &mut [f64]) {
    dispatch!(level, simd => for chunk in values.chunks_mut(LANES) {
        store(exp(load(simd, chunk, 0.0)), chunk);
    });
}

fn ln_at_level(level: Level, values: &mut [f64]) {
    dispatch!(level, simd => for chunk in values.chunks_mut(LANES) {
        store(ln(load(simd, chunk, 1.0)), chunk);
    });
}

/// The SIMD levels that this CPU supports, for checking that a kernel gives the same bits at each.
pub fn detect_simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let intermediate = [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let intermediate: [Option<Level>; 0] = [];
    [Level::baseline()].into_iter().chain(intermediate.into_iter().flatten()).chain([best]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, num, prelude::*, test_runner::RngSeed};

    use super::*;

    /// Checks a kernel against the standard library, and its bits across SIMD levels and neighbours.
    fn check_kernel(kernel: fn(Level, &mut [f64]), reference: fn(f64) -> f64, inputs: &[f64]) {
        let bits_at = |level, inputs: &[f64]| {
            let mut values = inputs.to_vec();
            kernel(level, &mut values);
            values.into_iter().map(f64::to_bits).collect::<Vec<_>>()
        };
        let results = bits_at(Level::new(), inputs);
        for level in detect_simd_levels() {
            assert_eq!(bits_at(level, inputs), results, "{level:?} on {inputs:?}");
        }
        for (&x, &bits) in inputs.iter().zip(&results) {
            let (actual, expected) = (f64::from_bits(bits), reference(x));
            let close = bits.abs_diff(expected.to_bits()) <= if expected.is_finite() { 2 } else { 0 };
            assert!(close || (actual.is_nan() && expected.is_nan()), "{x:e}: {actual:e}, not {expected:e}");
            assert_eq!(bits_at(Level::new(), &[x]), [bits], "{x:e} alone");
        }
    }

    #[test]
    fn edge_cases_match_std() {
        let sizes = [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 1.0, f64::MAX, f64::INFINITY, f64::NAN];
        let limits = [EXP_BOUND, 708.4, 709.78, 709.79, 710.0, 745.13, 745.14, 746.0, 747.0];
        let inputs: Vec<f64> = sizes.into_iter().chain(limits).flat_map(|x| [x, -x]).collect();
        check_kernel(exp_at_level, f64::exp, &inputs);
        check_kernel(ln_at_level, f64::ln, &inputs);
    }

    #[test]
    fn exp_and_ln_are_exact_at_zero_and_negative_infinity() {
        let mut values = [0.0, f64::NEG_INFINITY];
        exp_in_place(&mut values);
        assert_eq!(values, [1.0, 0.0]);
        ln_in_place(&mut values);
        assert_eq!(values, [0.0, f64::NEG_INFINITY]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn exp_matches_std(inputs in vec(prop_oneof![-750.0..750.0, -2.0..2.0, num::f64::ANY], 0..100)) {
            check_kernel(exp_at_level, f64::exp, &inputs);
        }

        #[test]
        fn ln_matches_std(inputs in vec(prop_oneof![0.0..4.0, 0.999..1.001, num::f64::ANY], 0..100)) {
            check_kernel(ln_at_level, f64::ln, &inputs);
        }
    }
}
