//! The agreement between two groupings of the same rows.

use std::collections::BTreeMap;

/// The adjusted Rand index (Hubert and Arabie 1985) of two groupings, given each row's group in both. It is 1 if they
/// are the same up to their labels, and has a mean of 0 if they are independent.
///
/// ```
/// use windrow_mcmc::mixture::compute_adjusted_rand_index;
///
/// assert_eq!(compute_adjusted_rand_index([1, 1, 2, 2].into_iter().zip("bbaa".chars())), 1.0);
/// let partial = compute_adjusted_rand_index([1, 1, 2, 3].into_iter().zip("aabb".chars()));
/// assert!((partial - 4.0 / 7.0).abs() < 1e-12);
/// ```
pub fn compute_adjusted_rand_index<A: Ord, B: Ord>(rows: impl IntoIterator<Item = (A, B)>) -> f64 {
    let rows: Vec<(A, B)> = rows.into_iter().collect();
    let (first, second) =
        (count_pairs(rows.iter().map(|row| &row.0)), count_pairs(rows.iter().map(|row| &row.1)));
    let joint = count_pairs(&rows);
    if joint == first && joint == second {
        return 1.0;
    }
    let expected = first * second / count_pairs(rows.iter().map(|_| ()));
    (joint - expected) / (first.midpoint(second) - expected)
}

/// The number of pairs of equal `items`.
fn count_pairs<T: Ord>(items: impl IntoIterator<Item = T>) -> f64 {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_insert(0.0) += 1.0);
    counts.into_values().map(|count: f64| 0.5 * count * (count - 1.0)).sum()
}
