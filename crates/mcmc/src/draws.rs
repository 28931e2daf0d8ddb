//! The draws of named parameters from chains of equal length.

use std::collections::BTreeSet;

/// Finite draws of named parameters, from one or more chains of equal length.
#[derive(Clone, Debug, PartialEq)]
pub struct Draws {
    names: Vec<String>,
    chains: usize,
    columns: Vec<Vec<f64>>,
}

/// Why a set of columns cannot be [`Draws`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DrawsError {
    /// There are no columns.
    #[error("there are no parameters; give at least one column of draws")]
    NoParameters,
    /// Names and columns do not pair up.
    #[error("{names} names were given for {columns} columns of draws; give one name for each column")]
    NameCount {
        /// The number of names.
        names: usize,
        /// The number of columns.
        columns: usize,
    },
    /// Two columns have this name.
    #[error("two parameters are named {0:?}; rename one")]
    RepeatedName(String),
    /// A column's length differs from the first column's.
    #[error("{name:?} has {actual} draws but the first parameter has {expected}; give all the same number")]
    UnequalColumns {
        /// The parameter.
        name: String,
        /// Its number of draws.
        actual: usize,
        /// The first parameter's number of draws.
        expected: usize,
    },
    /// The draws do not divide into the stated number of chains.
    #[error("{draws} draws do not make {chains} chains of equal length; check the number of chains")]
    UnequalChains {
        /// The draws in a column.
        draws: usize,
        /// The stated number of chains.
        chains: usize,
    },
    /// The chains have only this many draws, too few to split in halves that have a variance.
    #[error("a chain needs at least {min} draws but has {0}; run the chains for longer", min = Draws::MIN_ITERATIONS)]
    TooShort(usize),
    /// A draw is infinite or not a number.
    #[error("draw {iteration} of {name:?} in chain {chain} is {value}; only finite draws can be summarised")]
    NotFinite {
        /// The parameter.
        name: String,
        /// The chain, from 1.
        chain: usize,
        /// The place in the chain, from 1.
        iteration: usize,
        /// The draw.
        value: f64,
    },
}

impl Draws {
    /// The minimum number of draws a chain may have.
    pub const MIN_ITERATIONS: usize = 4;

    /// Takes one column for each name, holding that parameter's draws chain after chain.
    pub fn new(names: Vec<String>, chains: usize, columns: Vec<Vec<f64>>) -> Result<Self, DrawsError> {
        if names.len() != columns.len() {
            return Err(DrawsError::NameCount { names: names.len(), columns: columns.len() });
        }
        let draws = columns.first().ok_or(DrawsError::NoParameters)?.len();
        if draws.checked_rem(chains) != Some(0) {
            return Err(DrawsError::UnequalChains { draws, chains });
        }
        let iterations = draws / chains;
        if iterations < Self::MIN_ITERATIONS {
            return Err(DrawsError::TooShort(iterations));
        }
        let mut seen = BTreeSet::new();
        for (name, column) in names.iter().zip(&columns) {
            if !seen.insert(name) {
                return Err(DrawsError::RepeatedName(name.clone()));
            }
            if column.len() != draws {
                return Err(DrawsError::UnequalColumns {
                    name: name.clone(),
                    actual: column.len(),
                    expected: draws,
                });
            }
            if let Some(at) = column.iter().position(|draw| !draw.is_finite()) {
                let (chain, iteration) = (at / iterations + 1, at % iterations + 1);
                return Err(DrawsError::NotFinite {
                    name: name.clone(),
                    chain,
                    iteration,
                    value: column[at],
                });
            }
        }
        Ok(Self { names, chains, columns })
    }

    /// The parameters' names, in the order of [`columns`](Self::columns).
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of chains.
    pub fn chains(&self) -> usize {
        self.chains
    }

    /// The number of draws in each chain.
    pub fn iterations(&self) -> usize {
        self.columns[0].len() / self.chains
    }

    /// Every parameter's draws, chain after chain.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    /// The named parameter's draws, chain after chain.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.names.iter().position(|known| known == name).map(|at| self.columns[at].as_slice())
    }

    /// The parameters of which two chains have the same draws, and move too often for that to be probability.
    pub(crate) fn find_copied_parameters(&self) -> Vec<String> {
        const MIN_MOVES: usize = 20;
        let is_moving = |chain: &[f64]| {
            chain.array_windows().filter(|[a, b]| a != b).count() >= MIN_MOVES.min(chain.len() - 1)
        };
        let has_copy = |column: &[f64]| {
            let mut chains: Vec<&[f64]> = column.chunks(self.iterations()).collect();
            chains.sort_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
            chains.array_windows().any(|[a, b]| a == b && is_moving(a))
        };
        let parameters = self.names.iter().zip(&self.columns);
        parameters.filter(|(_, column)| has_copy(column)).map(|(name, _)| name.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(names: &[&str], chains: usize, columns: Vec<Vec<f64>>) -> Result<Draws, DrawsError> {
        Draws::new(names.iter().map(|name| name.to_string()).collect(), chains, columns)
    }

    #[test]
    fn columns_are_found_by_name() {
        let draws = build(&["a", "b"], 2, vec![vec![1.0; 10], vec![2.0; 10]]).unwrap();
        assert_eq!((draws.chains(), draws.iterations()), (2, 5));
        assert_eq!(draws.column("b"), Some(&[2.0; 10][..]));
        assert_eq!(draws.column("c"), None);
    }

    #[test]
    fn invalid_column_shapes_are_rejected() {
        use DrawsError::*;
        let eight = || vec![0.0; 8];
        assert_eq!(build(&[], 1, vec![]), Err(NoParameters));
        assert_eq!(build(&["a"], 1, vec![]), Err(NameCount { names: 1, columns: 0 }));
        assert_eq!(build(&["a"], 0, vec![eight()]), Err(UnequalChains { draws: 8, chains: 0 }));
        assert_eq!(build(&["a"], 3, vec![eight()]), Err(UnequalChains { draws: 8, chains: 3 }));
        assert_eq!(build(&["a"], 4, vec![eight()]), Err(TooShort(2)));
        assert_eq!(build(&["a", "a"], 1, vec![eight(), eight()]), Err(RepeatedName("a".into())));
        assert_eq!(
            build(&["a", "b"], 1, vec![eight(), vec![0.0; 7]]),
            Err(UnequalColumns { name: "b".into(), actual: 7, expected: 8 })
        );
    }

    #[test]
    fn draw_that_is_not_finite_is_located() {
        let mut column = vec![0.0; 8];
        column[6] = f64::INFINITY;
        let expected =
            DrawsError::NotFinite { name: "a".into(), chain: 2, iteration: 3, value: f64::INFINITY };
        assert_eq!(build(&["a"], 2, vec![column]), Err(expected));
    }
}
