//! One labelling out of the K! that describe the same mixture.
//!
//! Chains stay within the points that [`Labelling::apply`] leaves alone. Those hold exactly 1 / K! of
//! the posterior, so draws need no relabelling afterwards and a proposal need cover only one copy. A component
//! with a prior of its own keeps its label.

use super::layout::Layout;
use crate::kernels::location_scale::LocationScale;
use crate::mixture::settings::Settings;

type Order = [usize; Settings::MAX_COMPONENTS];

/// How exchangeable components get their numbers.
#[derive(Clone, Debug)]
pub enum Labelling {
    /// In rising order of location.
    ByLocation,
    /// By nearness to the components of a mode: for each coordinate, the value and the sd.
    ByPivot(Vec<(f64, f64)>),
}

impl Labelling {
    /// By location, unless that would mix up the components of `mode`: those that differ mainly in spread, or
    /// one with so few rows that it may at times be wide and lie anywhere.
    pub fn choose(layout: &Layout, mode: &LocationScale, has_small_component: bool) -> Self {
        let components = &layout.exchangeable;
        if components.len() < 2 || components[0].1.len() < 2 {
            return Self::ByLocation;
        }
        let differ_in_spread = |first: &[usize], second: &[usize]| {
            let [in_location, in_spread] = [0, 1].map(|slot| {
                let (i, j) = (first[slot], second[slot]);
                let variance = mode.covariance(i, i) + mode.covariance(j, j) - 2.0 * mode.covariance(i, j);
                (mode.centre[i] - mode.centre[j]).abs() / variance.sqrt()
            });
            in_location < 4.0 && in_spread > in_location.max(2.5)
        };
        let mut pairs = (0..components.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
        if has_small_component || pairs.any(|(i, j)| differ_in_spread(&components[i].1, &components[j].1)) {
            Self::ByPivot(
                mode.centre
                    .iter()
                    .enumerate()
                    .map(|(i, &centre)| (centre, mode.covariance(i, i).sqrt()))
                    .collect(),
            )
        } else {
            Self::ByLocation
        }
    }

    /// Whether `point` already has this labelling.
    #[inline]
    pub fn is_satisfied(&self, layout: &Layout, point: &[f64]) -> bool {
        match self {
            Self::ByLocation => layout
                .exchangeable
                .is_sorted_by_key(|(_, coordinates)| coordinates.first().map(|&index| point[index])),
            Self::ByPivot(_) => self.find_order(layout, point).is_sorted(),
        }
    }

    /// Renumbers the components of `point`.
    pub fn apply(&self, layout: &Layout, point: &mut [f64]) {
        let order = self.find_order(layout, point);
        if order.is_sorted() {
            return;
        }
        let mut old = point.to_vec();
        old.push(0.0);
        let (mut new, first_ratio) = (old.clone(), layout.coordinates.len());
        for ((class, coordinates), from) in layout.exchangeable.iter().zip(order) {
            let (old_class, old_coordinates) = &layout.exchangeable[from];
            new[first_ratio + class] = old[first_ratio + old_class];
            coordinates.iter().zip(old_coordinates).for_each(|(&to, &from)| new[to] = old[from]);
        }
        let last = new[point.len()];
        new[first_ratio..].iter_mut().for_each(|ratio| *ratio -= last);
        point.copy_from_slice(&new[..point.len()]);
    }

    /// For each label, the component that should bear it.
    ///
    /// Swaps start from the order by location, so the result does not depend on the present labels.
    fn find_order(&self, layout: &Layout, point: &[f64]) -> Order {
        let components = &layout.exchangeable;
        let mut order: Order = std::array::from_fn(|index| index);
        let get_location =
            |component: usize| components[component].1.first().map_or(0.0, |&index| point[index]);
        order[..components.len()].sort_by(|&a, &b| get_location(a).total_cmp(&get_location(b)));
        let Self::ByPivot(pivot) = self else { return order };
        let compute_cost = |label: usize, component: usize| {
            let pairs = components[label].1.iter().zip(&components[component].1).take(2);
            pairs.map(|(&to, &from)| ((point[from] - pivot[to].0) / pivot[to].1).powi(2)).sum::<f64>()
        };
        for _ in components {
            let before = order;
            for j in 1..components.len() {
                for i in 0..j {
                    if compute_cost(i, order[j]) + compute_cost(j, order[i])
                        < compute_cost(i, order[i]) + compute_cost(j, order[j])
                    {
                        order.swap(i, j);
                    }
                }
            }
            if order == before {
                break;
            }
        }
        order
    }
}
