//! Random draws in constant time, by the alias method (Walker 1977; Vose 1991).

use std::hint::select_unpredictable;

use rand::Rng;

use super::Pmf;
use crate::outcome::Outcome;

/// Draws from a [`Pmf`], each from one 64-bit random number. A value of mass 0 is never drawn.
#[derive(Debug, Clone)]
pub struct Sampler<T = f64> {
    values: Vec<T>,
    columns: Vec<Column>,
}

/// One of the equiprobable columns: yields its own index below `threshold`, and `alias` otherwise.
#[derive(Debug, Clone, Copy)]
struct Column {
    threshold: u64,
    alias: usize,
}

impl<T: Outcome> Sampler<T> {
    fn new(pmf: &Pmf<T>) -> Self {
        let count = pmf.masses.len();
        let mut heights: Vec<f64> = pmf.masses.iter().map(|mass| mass * count as f64).collect();
        let (mut underfull, mut overfull): (Vec<_>, Vec<_>) =
            (0..count).partition(|&index| heights[index] < 1.0);
        // A column that is never assigned an alias is full up to rounding, and is its own alias.
        let mut columns: Vec<_> = (0..count).map(|alias| Column { threshold: 0, alias }).collect();
        while let (Some(index), Some(&alias)) = (underfull.pop(), overfull.last()) {
            columns[index] = Column { threshold: (heights[index] * u64::MAX as f64) as u64, alias };
            heights[alias] -= 1.0 - heights[index];
            if heights[alias] < 1.0 {
                underfull.extend(overfull.pop());
            }
        }
        Self { values: pmf.values.clone(), columns }
    }

    /// The index, among the values of the [`Pmf`], of one draw.
    #[inline]
    pub fn sample_index<R: Rng + ?Sized>(&self, rng: &mut R) -> usize {
        let scaled = u128::from(rng.next_u64()) * self.columns.len() as u128;
        let index = (scaled >> 64) as usize;
        let column = self.columns[index];
        select_unpredictable((scaled as u64) < column.threshold, index, column.alias)
    }

    /// One draw.
    #[inline]
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        self.values[self.sample_index(rng)].clone()
    }
}

impl<T: Outcome> rand::distr::Distribution<T> for Sampler<T> {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        Sampler::sample(self, rng)
    }
}

impl<T: Outcome> Pmf<T> {
    /// A table for drawing values, built in linear time.
    pub fn sampler(&self) -> Sampler<T> {
        Sampler::new(self)
    }

    /// `count` independent draws.
    pub fn sample_many<R: Rng + ?Sized>(&self, count: usize, rng: &mut R) -> Vec<T> {
        let sampler = self.sampler();
        let mut draws = vec![self.values[0].clone(); count];
        fill_draws(&sampler, &mut draws, rng);
        draws
    }
}

/// Passed as arguments, `rng` and `draws` cannot alias, so the generator's state stays in registers.
#[inline(never)]
fn fill_draws<T: Outcome, R: Rng + ?Sized>(sampler: &Sampler<T>, draws: &mut [T], rng: &mut R) {
    for draw in draws {
        *draw = sampler.sample(rng);
    }
}
