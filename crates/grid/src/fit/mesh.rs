//! A partition of an axis into segments, short near a mode or a bound and growing geometrically elsewhere.

/// The shortest interval with this mass locates a mode. For a normal it is about one sd long.
const MODE_INTERVAL_MASS: f64 = 0.4;

/// End segments are dropped while their total mass is below this.
const TRIMMED_MASS: f64 = 1e-13;

/// A segment shorter than this, relative to its position, cannot hold distinct points.
const MIN_RELATIVE_SEGMENT_LENGTH: f64 = 1e-14;

/// The same near zero, above the subnormal range.
const MIN_SEGMENT_LENGTH: f64 = 1e-300;

/// A segment's allocation weight is at least this fraction of a neighbour's.
const NEIGHBOUR_WEIGHT_FRACTION: f64 = 0.4;

/// The approximate location and width of a mode.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LocationScale {
    pub centre: f64,
    pub scale: f64,
}

/// Adjacent segments, each divided into equal cells.
#[derive(Debug, Clone)]
pub(super) struct GradedMesh {
    edges: Vec<f64>,
    cell_counts: Vec<usize>,
    /// Whether each end is as near to a bound of the support as rounding allows.
    pub is_at_bound: [bool; 2],
}

impl GradedMesh {
    /// Segments of one cell each, through all the anchors and `tail_length` segments beyond them on either side.
    pub fn new(support: (f64, f64), anchors: &[LocationScale], tail_length: [usize; 2]) -> Self {
        let start = anchors[0].centre;
        if support.0 == support.1 {
            return Self { edges: vec![start; 2], cell_counts: vec![1], is_at_bound: [true; 2] };
        }
        // Steps from the start towards the bound `ahead`, each by half the distance to that bound or to the
        // far side of the nearest mode. Returns the edges, and whether the bound was reached.
        let walk = |direction: f64, behind: f64, ahead: f64, mut tail_length: usize| {
            let (mut edges, mut position) = (Vec::new(), start);
            while tail_length > 0 {
                let to_mode =
                    anchors.iter().map(|a| a.scale + (position - a.centre).abs()).fold(f64::MAX, f64::min);
                let length = (0.5 * to_mode.min((ahead - position).abs())).min((position - behind).abs());
                let length =
                    length.max(2.0 * MIN_RELATIVE_SEGMENT_LENGTH * position.abs()).max(MIN_SEGMENT_LENGTH);
                if length >= (ahead - position).abs() {
                    return (edges, true);
                }
                tail_length -=
                    usize::from(anchors.iter().all(|anchor| direction * (position - anchor.centre) >= 0.0));
                position += direction * length;
                if !position.is_finite() {
                    break;
                }
                edges.push(position);
            }
            (edges, false)
        };
        let (below, meets_low) = walk(-1.0, support.1, support.0, tail_length[0]);
        let (above, meets_high) = walk(1.0, support.0, support.1, tail_length[1]);
        let edges: Vec<f64> = below.into_iter().rev().chain([start]).chain(above).collect();
        Self { cell_counts: vec![1; edges.len() - 1], edges, is_at_bound: [meets_low, meets_high] }
    }

    /// The same segments with two cells each.
    pub fn with_paired_cells(mut self) -> Self {
        if !self.is_point() {
            self.cell_counts.fill(2);
        }
        self
    }

    fn is_point(&self) -> bool {
        self.edges.first() == self.edges.last()
    }

    /// Drops negligible end segments, and allocates about `point_count` cells to the rest.
    pub fn subdivide(&self, masses: &[f64], point_count: f64) -> Self {
        if self.is_point() {
            return self.clone();
        }
        let count_negligible = |masses: &mut dyn Iterator<Item = &f64>| {
            let sums = masses.scan(0.0, |sum, mass| {
                *sum += mass;
                Some(*sum)
            });
            sums.take_while(|&sum| sum < TRIMMED_MASS).count()
        };
        // One more segment is kept on each side, since coarse cells underestimate the mass on a steep slope.
        let first = count_negligible(&mut masses.iter()).saturating_sub(1);
        let end = masses.len() - count_negligible(&mut masses.iter().rev()).saturating_sub(1);
        // The fourth root favours the tails, where the density changes faster. A segment also inherits weight
        // from its neighbours, so that one whose coarse cells miss its mass is still refined.
        let weight = |segment: usize| masses.get(segment).map_or(0.0, |mass| mass.sqrt().sqrt());
        let inherited = |segment: usize| {
            NEIGHBOUR_WEIGHT_FRACTION * weight(segment.wrapping_sub(1)).max(weight(segment + 1))
        };
        let weights: Vec<f64> = (first..end).map(|segment| weight(segment).max(inherited(segment))).collect();
        let pairs_per_weight = 0.5 * point_count / weights.iter().sum::<f64>();
        let edges = self.edges[first..=end].to_vec();
        let count_cells = |(weight, segment): (&f64, &[f64])| {
            let capacity = (segment[1] - segment[0]) / (MIN_RELATIVE_SEGMENT_LENGTH * segment[0].abs());
            2 * (weight * pairs_per_weight).min(capacity).round().max(1.0) as usize
        };
        let cell_counts = weights.iter().zip(edges.windows(2)).map(count_cells).collect();
        Self { edges, cell_counts, is_at_bound: self.is_at_bound }
    }

    /// Each cell's point, and the cells' edges.
    pub fn build_cells(&self) -> (Vec<f64>, Vec<f64>) {
        // Moving two midpoints apart by this offset makes them Gauss–Legendre nodes, exact for cubics.
        let offset = 1.0 / 3f64.sqrt() - 0.5;
        let (mut points, mut edges) = (Vec::new(), Vec::new());
        for (segment, &cell_count) in self.edges.windows(2).zip(&self.cell_counts) {
            let width = (segment[1] - segment[0]) / cell_count as f64;
            for cell in 0..cell_count {
                let shift = if cell_count == 1 { 0.0 } else { [-offset, offset][cell % 2] };
                edges.push(segment[0] + width * cell as f64);
                points.push(segment[0] + width * (cell as f64 + 0.5 + shift));
            }
        }
        edges.extend(self.edges.last());
        (points, edges)
    }

    /// Sums the masses of each segment's cells.
    pub fn sum_by_segment(&self, cell_masses: &[f64]) -> Vec<f64> {
        let mut cells = cell_masses.iter();
        self.cell_counts.iter().map(|&count| cells.by_ref().take(count).sum()).collect()
    }

    /// The centre of mass and length of the shortest interval that starts at an edge and has [`MODE_INTERVAL_MASS`].
    pub fn find_shortest_interval(&self, masses: &[f64]) -> LocationScale {
        let interval_from = |first: usize| {
            let (mut remaining_mass, mut centre) = (MODE_INTERVAL_MASS, 0.0);
            for (segment, &mass) in self.edges[first..].windows(2).zip(&masses[first..]) {
                centre += mass.min(remaining_mass) / MODE_INTERVAL_MASS * segment[0].midpoint(segment[1]);
                if mass >= remaining_mass {
                    let scale =
                        segment[0] - self.edges[first] + (segment[1] - segment[0]) * remaining_mass / mass;
                    return Some(LocationScale { centre, scale });
                }
                remaining_mass -= mass;
            }
            None
        };
        let shortest = (0..masses.len()).filter_map(interval_from).min_by(|a, b| a.scale.total_cmp(&b.scale));
        shortest.expect("the masses add up to one")
    }
}
