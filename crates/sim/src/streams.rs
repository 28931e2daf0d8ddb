//! Random streams that belong to units of work, never to threads.

use std::convert::Infallible;

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};
use rayon::prelude::*;

/// One random stream: xoshiro256++ (Blackman and Vigna 2021).
pub type Stream = Xoshiro256PlusPlus;

/// A job of at most this many chunks runs on the calling thread: waking others would cost more.
const MAX_SEQUENTIAL_CHUNKS: usize = 4;

/// Draws in a chunk of [`Streams::sample_many`].
const DRAWS_PER_CHUNK: usize = 512;

/// A family of independent random streams, all fixed by one seed.
///
/// Give each unit of work (a chain, a chunk of draws) its own index, and each stage of a calculation
/// its own [`child`](Self::child). The results are then the same on any number of threads.
///
/// A stream starts at a hash of the seed and its index. With a period of 2²⁵⁶ − 1, two such streams
/// do not overlap in any feasible run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Streams {
    key: u64,
}

impl Streams {
    /// The family for a seed. Neighbouring seeds give unrelated families.
    pub fn new(seed: u64) -> Self {
        Self { key: hash(seed) }
    }

    /// The stream with this index, at the same cost for any index.
    pub fn stream(self, index: u64) -> Stream {
        Stream::seed_from_u64(hash(self.key ^ index))
    }

    /// A family unrelated to this one and to its children under other labels.
    pub fn child(self, label: u64) -> Self {
        Self { key: hash(hash(self.key) ^ label) }
    }

    /// `count` draws, made in parallel. Suitable for draws that take up to a few microseconds each.
    pub fn sample_many<T>(self, count: usize, draw: impl Fn(&mut Stream) -> T + Sync) -> Vec<T>
    where
        T: Clone + Default + Send,
    {
        let mut draws = vec![T::default(); count];
        let Ok(()) = self.try_fill(&mut draws, DRAWS_PER_CHUNK, |stream, _, chunk| {
            chunk.fill_with(|| draw(stream));
            Ok::<(), Infallible>(())
        });
        draws
    }

    /// Fills `out` in chunks of `chunk_len` items (at least one), chunk `i` from stream `i`.
    ///
    /// `fill` receives the stream, the index in `out` of the chunk's first item, and the chunk. Choose
    /// `chunk_len` from the job alone, so that a chunk takes some tens of microseconds or more: a job
    /// of up to four chunks stays on the calling thread, and a larger one runs on rayon.
    ///
    /// Returns the error of the lowest-indexed chunk that fails, on any number of threads.
    pub(crate) fn try_fill<T: Send, E: Send>(
        self,
        out: &mut [T],
        chunk_len: usize,
        fill: impl Fn(&mut Stream, usize, &mut [T]) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let chunk_len = chunk_len.max(1);
        let fill_chunk = |(index, chunk): (usize, &mut [T])| {
            fill(&mut self.stream(index as u64), index * chunk_len, chunk).err()
        };
        let first_error = if out.len().div_ceil(chunk_len) <= MAX_SEQUENTIAL_CHUNKS {
            out.chunks_mut(chunk_len).enumerate().find_map(fill_chunk)
        } else {
            out.par_chunks_mut(chunk_len).enumerate().find_map_first(fill_chunk)
        };
        first_error.map_or(Ok(()), Err)
    }
}

/// A bijection, so distinct indices in a family never share a stream.
fn hash(value: u64) -> u64 {
    SplitMix64::seed_from_u64(value).next_u64()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::RngExt;

    use super::*;

    #[test]
    fn seeds_labels_and_indices_give_distinct_streams() {
        let mut first_words = BTreeSet::new();
        for seed in 0..12 {
            let root = Streams::new(seed);
            let children = (0..12).flat_map(|label| [root.child(label), root.child(label).child(0)]);
            for family in children.chain([root]) {
                assert!((0..12).all(|index| first_words.insert(family.stream(index).next_u64())));
            }
        }
    }

    #[test]
    fn neighbouring_streams_are_uncorrelated() {
        let streams = Streams::new(0);
        let centred: Vec<f64> = (0..40_000).map(|i| streams.stream(i).random::<f64>() - 0.5).collect();
        let correlation = 12.0 * centred.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / 40_000.0;
        assert!(correlation.abs() < 4.0 / 200.0, "{correlation}");
    }

    #[test]
    fn draws_are_independent_of_thread_count() {
        let run_on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Streams::new(7).sample_many(10_001, |stream| stream.next_u64()))
        };
        assert_eq!(run_on(1), run_on(3));
        assert_eq!(run_on(1)[DRAWS_PER_CHUNK], Streams::new(7).stream(1).next_u64());
    }

    #[test]
    fn returns_error_of_first_failing_chunk() {
        let result = Streams::new(1).try_fill(&mut [0; 1000], 10, |_, first, _| match first {
            ..300 => Ok(()),
            _ => Err(first),
        });
        assert_eq!(result, Err(300));
    }
}
