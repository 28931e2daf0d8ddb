//! Runs many harvests: chooses the path, enforces the limits and divides the work into chunks.

use std::ops::ControlFlow;

use crate::approximate::Approximation;
use crate::batch::BATCH_LENGTH;
use crate::error::{MAX_DRAWS, MAX_TREES, SimError};
use crate::exact::{self, ClosedForm};
use crate::per_tree;
use crate::streams::{Stream, Streams};
use crate::tree::{Total, TreeLaws};

/// A chunk of draws has about this many trees, in case they take the per-tree path.
const TREES_PER_CHUNK: u64 = 1 << 15;
const MIN_DRAWS_PER_CHUNK: u64 = 16;
const MAX_DRAWS_PER_CHUNK: u64 = 1024;
const NORMAL_DRAWS_PER_CHUNK: usize = 16 * BATCH_LENGTH;

/// The labels of the streams for drawing laws, and for drawing trees given the laws.
const LAW_STREAM_LABEL: u64 = 0;
const TREE_STREAM_LABEL: u64 = 1;

/// Called before each chunk of draws, from any thread. It cancels the simulation by returning `Break`.
pub(crate) type Poll<'a> = &'a (dyn Fn() -> ControlFlow<()> + Sync);

/// The totals of simulated harvests, one for each draw.
#[derive(Debug, Clone, PartialEq)]
pub struct Harvests {
    /// The sum of the trees' counts.
    pub fruit: Vec<f64>,
    /// The sum of count × weight, in the unit of the weight's law. `None` unless every draw had such a law.
    pub weight: Option<Vec<f64>>,
    /// The number of harvests that took each path.
    pub paths: PathCounts,
}

/// How many harvests took each path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct PathCounts {
    /// From a closed form.
    pub exact: usize,
    /// From the totals' first three joint cumulants, with probabilities accurate to about 0.001.
    pub approximate: usize,
    /// By simulating every tree.
    pub per_tree: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
enum Path {
    #[default]
    Exact,
    Approximate,
    PerTree,
}

/// A path, prepared for given laws.
enum PreparedMethod {
    Exact(ClosedForm),
    Approximate(Approximation),
    PerTree,
}

#[derive(Debug, Clone, Copy, Default)]
struct Draw {
    total: Total,
    path: Path,
    has_weight: bool,
}

impl Draw {
    #[inline(always)]
    fn new(total: Total, path: Path, laws: &TreeLaws) -> Result<Self, SimError> {
        if !(total.fruit.is_finite() && total.weight.is_finite()) {
            return Err(SimError::Overflow(laws.to_string()));
        }
        Ok(Self { total, path, has_weight: laws.weight.is_some() })
    }
}

/// A number of harvests of a number of trees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Simulation {
    tree_count: u64,
    draw_count: usize,
    per_tree: bool,
}

impl Simulation {
    /// `draw_count` harvests of `tree_count` trees each.
    ///
    /// # Errors
    /// If there is no draw, or more than [`MAX_DRAWS`] or [`MAX_TREES`].
    pub fn new(tree_count: u64, draw_count: usize) -> Result<Self, SimError> {
        if !(1..=MAX_DRAWS).contains(&draw_count) {
            return Err(SimError::DrawCount(draw_count));
        }
        if tree_count > MAX_TREES {
            return Err(SimError::TreeCount(tree_count));
        }
        Ok(Self { tree_count, draw_count, per_tree: false })
    }

    /// Simulates every tree, even where a closed form or the approximation applies.
    #[must_use]
    pub fn per_tree(self) -> Self {
        Self { per_tree: true, ..self }
    }

    /// Harvests whose trees all follow `laws`.
    ///
    /// # Errors
    /// If the per-tree path would exceed its work limit, or a total overflows.
    pub fn known(&self, streams: Streams, laws: &TreeLaws) -> Result<Harvests, SimError> {
        self.run_known(streams, laws, &|| ControlFlow::Continue(()))
    }

    pub(crate) fn run_known(
        &self,
        streams: Streams,
        laws: &TreeLaws,
        poll: Poll,
    ) -> Result<Harvests, SimError> {
        let method = self.prepare_method(laws);
        let chunk_len = match &method {
            PreparedMethod::Exact(ClosedForm::Normal(sampler)) => {
                return self.run_chunks(streams, NORMAL_DRAWS_PER_CHUNK, poll, |rng, _, chunk| {
                    for slots in chunk.chunks_mut(BATCH_LENGTH) {
                        for (slot, &total) in slots.iter_mut().zip(&sampler.sample_batch(rng)) {
                            *slot = Draw::new(total, Path::Exact, laws)?;
                        }
                    }
                    Ok(())
                });
            }
            PreparedMethod::PerTree => {
                self.check_work_limit(self.draw_count, laws)?;
                self.per_tree_chunk_len()
            }
            _ => MAX_DRAWS_PER_CHUNK as usize,
        };
        self.run_chunks(streams, chunk_len, poll, |rng, _, chunk| {
            for slot in chunk {
                *slot = self.sample(&method, laws, rng)?;
            }
            Ok(())
        })
    }

    /// Harvests that each draw their own laws first, as from a prior or a posterior.
    ///
    /// `draw_laws` receives the harvest's index and a stream, and must be a pure function of them: it may be
    /// called twice for a harvest.
    ///
    /// # Errors
    /// If `draw_laws` fails, the per-tree path would exceed its work limit, or a total overflows.
    pub fn uncertain(
        &self,
        streams: Streams,
        draw_laws: impl Fn(usize, &mut Stream) -> Result<TreeLaws, windrow_dist::Error> + Sync,
    ) -> Result<Harvests, SimError> {
        self.run_uncertain(streams, &|| ControlFlow::Continue(()), draw_laws)
    }

    pub(crate) fn run_uncertain(
        &self,
        streams: Streams,
        poll: Poll,
        draw_laws: impl Fn(usize, &mut Stream) -> Result<TreeLaws, windrow_dist::Error> + Sync,
    ) -> Result<Harvests, SimError> {
        let chunk_len = self.per_tree_chunk_len();
        if self.draw_count as f64 * self.tree_count as f64 > per_tree::SCALAR_WORK_LIMIT {
            // A dry run with the same laws, so that the work limit is checked before any work.
            let mut per_tree_draw_count = 0;
            for first in (0..self.draw_count).step_by(chunk_len) {
                let mut rng = create_law_stream(streams, first);
                for index in first..self.draw_count.min(first + chunk_len) {
                    let laws = draw_laws(index, &mut rng)?;
                    if !self.has_fast_path(&laws) {
                        per_tree_draw_count += 1;
                        self.check_work_limit(per_tree_draw_count, &laws)?;
                    }
                }
            }
        }
        self.run_chunks(streams, chunk_len, poll, |rng, first, chunk| {
            let mut law_rng = create_law_stream(streams, first);
            for (index, slot) in (first..).zip(chunk) {
                let laws = draw_laws(index, &mut law_rng)?;
                *slot = self.sample(&self.prepare_method(&laws), &laws, rng)?;
            }
            Ok(())
        })
    }

    fn per_tree_chunk_len(&self) -> usize {
        (TREES_PER_CHUNK / self.tree_count.max(1)).clamp(MIN_DRAWS_PER_CHUNK, MAX_DRAWS_PER_CHUNK) as usize
    }

    fn check_work_limit(&self, per_tree_draw_count: usize, laws: &TreeLaws) -> Result<(), SimError> {
        let limit = per_tree::get_work_limit(laws);
        if per_tree_draw_count as f64 * self.tree_count as f64 > limit {
            return Err(SimError::WorkLimitExceeded {
                draw_count: self.draw_count,
                tree_count: self.tree_count,
                limit,
                forced: self.per_tree,
            });
        }
        Ok(())
    }

    fn has_fast_path(&self, laws: &TreeLaws) -> bool {
        // The approximation is cheaper to construct, so it is tried first here.
        !self.per_tree
            && (Approximation::new(laws, self.tree_count).is_some()
                || exact::find_closed_form(laws, self.tree_count).is_some())
    }

    #[inline]
    fn prepare_method(&self, laws: &TreeLaws) -> PreparedMethod {
        if self.per_tree {
            PreparedMethod::PerTree
        } else if let Some(form) = exact::find_closed_form(laws, self.tree_count) {
            PreparedMethod::Exact(form)
        } else {
            Approximation::new(laws, self.tree_count)
                .map_or(PreparedMethod::PerTree, PreparedMethod::Approximate)
        }
    }

    #[inline(always)]
    fn sample(&self, method: &PreparedMethod, laws: &TreeLaws, rng: &mut Stream) -> Result<Draw, SimError> {
        let (total, path) = match method {
            PreparedMethod::Exact(form) => (form.sample(rng), Path::Exact),
            PreparedMethod::Approximate(approximation) => (approximation.sample(rng), Path::Approximate),
            PreparedMethod::PerTree => (per_tree::simulate_total(laws, self.tree_count, rng), Path::PerTree),
        };
        Draw::new(total, path, laws)
    }

    fn run_chunks(
        &self,
        streams: Streams,
        chunk_len: usize,
        poll: Poll,
        fill: impl Fn(&mut Stream, usize, &mut [Draw]) -> Result<(), SimError> + Sync,
    ) -> Result<Harvests, SimError> {
        let mut draws = vec![Draw::default(); self.draw_count];
        streams.child(TREE_STREAM_LABEL).try_fill(&mut draws, chunk_len, |rng, first, chunk| {
            poll().continue_ok().map_err(|()| SimError::Cancelled)?;
            fill(rng, first, chunk)
        })?;
        let count_path = |path| draws.iter().filter(|draw| draw.path == path).count();
        let (exact, approximate) = (count_path(Path::Exact), count_path(Path::Approximate));
        let has_weight = draws.iter().all(|draw| draw.has_weight);
        Ok(Harvests {
            fruit: draws.iter().map(|draw| draw.total.fruit).collect(),
            weight: has_weight.then(|| draws.iter().map(|draw| draw.total.weight).collect()),
            paths: PathCounts { exact, approximate, per_tree: self.draw_count - exact - approximate },
        })
    }
}

fn create_law_stream(streams: Streams, first_draw: usize) -> Stream {
    streams.child(LAW_STREAM_LABEL).stream(first_draw as u64)
}
