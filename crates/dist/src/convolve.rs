//! Convolution of non-negative sequences: direct when that is quick, otherwise by FFT.

use std::cell::RefCell;

use realfft::RealFftPlanner;

use crate::numeric::{Extent, ROUNDING_ERROR};

/// The largest FFT length whose plan is cached per thread; planning costs several transforms.
const MAX_CACHED_PLAN_LENGTH: usize = 1 << 16;
/// Direct convolution keeps its relative accuracy, so it is always used up to this many products.
const DIRECT_PRODUCT_THRESHOLD: usize = 1 << 16;
/// The cost of the FFT per output term, in products.
const FFT_COST_PER_TERM: usize = 32;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// All `a.len() + b.len() - 1` terms of the convolution of two non-empty sequences.
///
/// On the FFT path, terms below about 1e-15 of the largest are rounding noise and are returned as 0.
pub(crate) fn convolve(a: &[f64], b: &[f64]) -> Vec<f64> {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let length = a.len() + b.len() - 1;
    if a.len().saturating_mul(b.len()) <= DIRECT_PRODUCT_THRESHOLD.max(FFT_COST_PER_TERM * length) {
        let mut result = vec![0.0; length];
        for (shift, weight) in short.iter().enumerate() {
            result[shift..].iter_mut().zip(long).for_each(|(sum, term)| *sum += weight * term);
        }
        result
    } else if length <= MAX_CACHED_PLAN_LENGTH {
        PLANNER.with_borrow_mut(|planner| convolve_by_fft(planner, a, b))
    } else {
        convolve_by_fft(&mut RealFftPlanner::new(), a, b)
    }
}

fn convolve_by_fft(planner: &mut RealFftPlanner<f64>, a: &[f64], b: &[f64]) -> Vec<f64> {
    const FFT_INVARIANT: &str =
        "the buffers were made by the plan, and the spectrum is that of a real sequence";
    let length = a.len() + b.len() - 1;
    let power = length.next_power_of_two();
    let size = if power / 4 * 3 >= length { power / 4 * 3 } else { power };
    let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
    let mut real = forward.make_input_vec();
    let mut scratch = vec![Default::default(); forward.get_scratch_len().max(inverse.get_scratch_len())];
    let [mut product, other] = [a, b].map(|terms| {
        real[..terms.len()].copy_from_slice(terms);
        real[terms.len()..].fill(0.0);
        let mut spectrum = forward.make_output_vec();
        forward.process_with_scratch(&mut real, &mut spectrum, &mut scratch).expect(FFT_INVARIANT);
        spectrum
    });
    product.iter_mut().zip(&other).for_each(|(x, y)| *x *= y);
    inverse.process_with_scratch(&mut product, &mut real, &mut scratch).expect(FFT_INVARIANT);
    real.truncate(length);
    let noise_floor = Extent::from_values(&real).map_or(0.0, |extent| extent.max) * ROUNDING_ERROR;
    let scale = (size as f64).recip();
    real.iter_mut().for_each(|term| *term = if *term > noise_floor { *term * scale } else { 0.0 });
    real
}
