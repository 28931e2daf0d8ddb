//! Uniform and normal variates, many lanes at a time, with the same bits at every SIMD level.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16, u64x8};
use rand::Rng;
use windrow_dist::vector::{Lanes, polynomial};

use crate::streams::Stream;

/// A bound on the magnitude of [`SimdRng::next_normals`]. A pair of exact normals has a larger radius with
/// probability 10⁻¹².
pub(crate) const MAX_NORMAL: f64 = 7.5;

/// Eight xoshiro256++ generators, one per lane (Blackman and Vigna 2021).
pub(crate) struct SimdRng<S: Simd> {
    state: [u64x8<S>; 4],
}

impl<S: Simd> SimdRng<S> {
    #[inline(always)]
    pub fn new(simd: S, seeds: &mut Stream) -> Self {
        let mut state = [u64x8::splat(simd, 0); 4];
        for words in &mut state {
            // The seeds are scrambled outputs, so no lane continues the stream that they came from.
            *words = u64x8::load_array(simd, std::array::from_fn(|_| seeds.next_u64()));
        }
        Self { state }
    }

    #[inline(always)]
    fn next_words(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.state;
        let (c_mixed, d_mixed) = (c ^ a, d ^ b);
        self.state = [a ^ d_mixed, b ^ c_mixed, c_mixed ^ (b << 17), rotate_left(d_mixed, 45)];
        rotate_left(a + d, 23) + a
    }

    /// Uniform on (0, 1].
    #[inline(always)]
    pub fn next_uniforms(&mut self) -> Lanes<S> {
        2.0 - Lanes::from_bits((self.next_words() >> 12) | 1f64.to_bits())
    }

    /// 32 standard normals, by the transform of Box and Muller (1958).
    ///
    /// They are computed in single precision, which halves both the cost and the number of operations. Each
    /// is accurate to about 10⁻⁶, and their distribution is exactly symmetric. A pair takes 64 random bits:
    /// 39 for its radius, 23 for its angle in a half circle, and one for its sign.
    #[inline(always)]
    pub fn next_normals(&mut self) -> [Lanes<S>; 4] {
        let (first, second): (u32x16<S>, u32x16<S>) =
            (self.next_words().bitcast(), self.next_words().bitcast());
        let uniform =
            (to_float(first >> 1) + (to_float(second & 0xff) + 0.5) * (1.0 / 256.0)) * 2f32.powi(-31);
        let radius = minus_twice_ln(uniform).sqrt();
        let radius = f32x16::from_bits(radius.to_bits() | ((second >> 8) << 31));

        let half_angle = (f32x16::from_bits((second >> 9) | 1f32.to_bits()) - 1.5) * FRAC_PI_2;
        let square = half_angle * half_angle;
        let sine =
            polynomial(square, [1.0, -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0]) * half_angle;
        let cosine = polynomial(square, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0]);
        let chord = (radius + radius) * sine;
        let ((a, b), (c, d)) = ((radius - chord * sine).widen(), (chord * cosine).widen());
        [a, b, c, d]
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(words: u64x8<S>, bits: u32) -> u64x8<S> {
    (words << bits) | (words >> (64 - bits))
}

/// For values below 2³¹. Only the signed conversion is one instruction at every level.
#[inline(always)]
fn to_float<S: Simd>(words: u32x16<S>) -> f32x16<S> {
    f32x16::float_from(words.bitcast::<i32x16<S>>())
}

/// −2 ln(x) for `x` in (0, 1], as ln(x) = k ln(2) + 2 atanh((m − 1) / (m + 1)) where x = m · 2ᵏ.
#[inline(always)]
fn minus_twice_ln<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits: i32x16<S> = x.bitcast();
    let k = (bits - FRAC_1_SQRT_2.to_bits().cast_signed()) >> 23;
    let m: f32x16<S> = (bits - (k << 23)).bitcast();
    let s = (1.0 - m) / (m + 1.0);
    polynomial(s * s, [4.0, 4.0 / 3.0, 4.0 / 5.0, 4.0 / 7.0]) * s - f32x16::float_from(k) * (2.0 * LN_2)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};
    use rand::SeedableRng;

    use super::*;
    use crate::streams::Streams;

    #[test]
    fn each_lane_matches_scalar_xoshiro() {
        dispatch!(Level::baseline(), simd => {
            let mut simd_rng = SimdRng::new(simd, &mut Streams::new(1).stream(0));
            let seed: Vec<u8> = simd_rng.state.iter().flat_map(|words| words[5].to_le_bytes()).collect();
            let mut scalar = Stream::from_seed(seed.try_into().unwrap());
            assert!((0..100).all(|_| simd_rng.next_words()[5] == scalar.next_u64()));
        });
    }

    #[test]
    fn normals_match_double_precision_box_muller() {
        dispatch!(Level::baseline(), simd => {
            let mut simd_rng = SimdRng::new(simd, &mut Streams::new(2).stream(0));
            for _ in 0..2000 {
                let mut copy = SimdRng { state: simd_rng.state };
                let (first, second): (u32x16<_>, u32x16<_>) = (copy.next_words().bitcast(), copy.next_words().bitcast());
                let actual = simd_rng.next_normals().map(|lanes| lanes.to_array());
                for (lane, (&first, &second)) in first.iter().zip(second.iter()).enumerate() {
                    let uniform = (f64::from(first >> 1) * 256.0 + f64::from(second & 0xff) + 0.5) / 2f64.powi(39);
                    let radius = (-2.0 * uniform.ln()).sqrt() * if second & 0x100 == 0 { 1.0 } else { -1.0 };
                    let angle = (f64::from(second >> 9) / 2f64.powi(23) - 0.5) * std::f64::consts::PI;
                    let (x, y) = (actual.as_flattened()[lane], actual.as_flattened()[16 + lane]);
                    let error = (x - radius * angle.cos()).hypot(y - radius * angle.sin());
                    // The rounding error of the uniform dominates where the radius is near zero.
                    assert!(error < 1.5e-6 + 1e-7 / radius.abs(), "{error} at radius {radius}");
                }
            }
        });
    }
}
