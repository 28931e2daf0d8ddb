//! The value types of discrete distributions, and checks and searches on slices of them.

use std::cmp::Ordering;

use crate::counting::{self, ValueCounts};
use crate::error::Error;
use crate::numeric::{ROUNDING_ERROR, is_exact_integer};

/// A value that a [`Pmf`](crate::Pmf) or [`FreqTab`](crate::FreqTab) can range over.
///
/// Numbers, strings and tuples are outcomes. For a type of your own, whose order must be total, the
/// implementation is empty:
///
/// ```
/// #[derive(Clone, PartialEq, PartialOrd)]
/// enum Season { On, Off }
/// impl windrow_dist::Outcome for Season {}
///
/// let season = windrow_dist::Pmf::from_weights([Season::On, Season::Off], [3.0, 1.0])?;
/// assert_eq!(season.mass(&Season::Off), 0.25);
/// # Ok::<(), windrow_dist::Error>(())
/// ```
pub trait Outcome: Clone + PartialOrd {
    /// The NaN or infinity in this value, if any. Constructors reject such a value.
    fn non_finite(&self) -> Option<f64> {
        None
    }

    /// Whether the two values are equal up to rounding error.
    fn is_close(&self, other: &Self) -> bool {
        self == other
    }

    /// Counts distinct values. Numeric types override it with methods faster than a comparison sort.
    #[doc(hidden)]
    fn count_values(samples: &[Self]) -> Result<ValueCounts<Self>, Error> {
        check_values(samples)?;
        Ok(counting::count_by_sorting(samples))
    }
}

/// Fails for an empty slice or a non-finite value.
pub(crate) fn check_values<T: Outcome>(values: &[T]) -> Result<(), Error> {
    if values.is_empty() {
        return Err(Error::Empty);
    }
    let invalid = values.iter().enumerate().find_map(|(index, value)| Some((index, value.non_finite()?)));
    invalid.map_or(Ok(()), |(index, value)| Err(Error::NotFinite { index, value }))
}

/// As [`check_values`], and fails unless `values` are strictly increasing.
pub(crate) fn check_increasing<T: Outcome>(values: &[T]) -> Result<(), Error> {
    check_values(values)?;
    let invalid_pair = values.windows(2).position(|pair| pair[0] >= pair[1]);
    invalid_pair.map_or(Ok(()), |index| Err(Error::NotIncreasing { index: index + 1 }))
}

/// The number of increasing `values` that are at most `x`, allowing for rounding.
pub(crate) fn count_at_most(values: &[f64], x: f64) -> usize {
    search_sorted(values, &x).map_or_else(|next| next, |equal| equal + 1)
}

/// The order of two outcomes that have passed [`check_values`].
pub(crate) fn compare_outcomes<T: Outcome>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

/// The index of `value` among increasing `values`, allowing for rounding, or else its insertion index.
pub(crate) fn search_sorted<T: Outcome>(values: &[T], value: &T) -> Result<usize, usize> {
    let next = values.partition_point(|candidate| candidate < value);
    let is_close = |&index: &usize| values.get(index).is_some_and(|candidate| candidate.is_close(value));
    [next, next.wrapping_sub(1)].into_iter().find(is_close).ok_or(next)
}

impl Outcome for f64 {
    #[inline]
    fn non_finite(&self) -> Option<f64> {
        (!self.is_finite()).then_some(*self)
    }

    #[inline]
    fn is_close(&self, other: &Self) -> bool {
        let is_near = (self - other).abs() <= ROUNDING_ERROR * self.abs().min(other.abs());
        self == other || (is_near && !(is_exact_integer(*self) && is_exact_integer(*other)))
    }

    fn count_values(samples: &[Self]) -> Result<ValueCounts<Self>, Error> {
        counting::count_floats(samples)
    }
}

macro_rules! impl_outcome_for_integers {
    ($($integer:ty),+) => {$(
        impl Outcome for $integer {
            fn count_values(samples: &[Self]) -> Result<ValueCounts<Self>, Error> {
                let first = *samples.first().ok_or(Error::Empty)?;
                let (min, max) = samples.iter().fold((first, first), |(min, max), &x| (min.min(x), max.max(x)));
                if !counting::is_dense(max.abs_diff(min) as f64, samples.len()) {
                    return Ok(counting::count_by_sorting(samples));
                }
                let slot = |x: &Self| x.abs_diff(min) as usize;
                Ok(counting::count_by_slot(samples, slot(&max) + 1, slot, |slot| min.wrapping_add(slot as Self)))
            }
        }
    )+};
}

impl_outcome_for_integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl Outcome for bool {}
impl Outcome for char {}
impl Outcome for String {}
impl Outcome for &str {}

macro_rules! impl_outcome_for_tuple {
    ($($part:ident $index:tt),+) => {
        impl<$($part: Outcome),+> Outcome for ($($part,)+) {
            fn non_finite(&self) -> Option<f64> {
                None$(.or(self.$index.non_finite()))+
            }

            fn is_close(&self, other: &Self) -> bool {
                $(self.$index.is_close(&other.$index))&&+
            }
        }
    };
}

impl_outcome_for_tuple!(A 0, B 1);
impl_outcome_for_tuple!(A 0, B 1, C 2);
