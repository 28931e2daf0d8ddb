//! Reasons to doubt a fit of several columns.

use std::fmt;

use crate::warning::ConvergenceWarning;

/// A reason to doubt a fit. Its text says what to do.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each variant documents its fields")]
pub enum Warning {
    /// The chains' draws are not to be trusted.
    Convergence(ConvergenceWarning),
    /// The column `name` is left out, since it has one value, or values in fewer than three rows.
    ConstantColumn { name: String },
    /// The column `name` is left out, since it is a linear function of others.
    DependentColumn { name: String },
    /// `row_count` rows have no value in any column of the model, and are left out.
    EmptyRows { row_count: usize },
    /// There are fewer than five rows for each column.
    FewRows { row_count: usize, column_count: usize },
    /// `group_count` groups have `probability`, which is over a third of that of the reported number.
    CloseCall { group_count: usize, probability: f64 },
    /// The selected model has the `component_count` at which the search had to stop.
    SearchLimit { component_count: usize },
    /// The stated components form only `group_count` separate groups.
    IndistinctGroups { group_count: usize },
}

impl Warning {
    /// A stable name for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Convergence(warning) => warning.code(),
            Self::ConstantColumn { .. } => "constant-column",
            Self::DependentColumn { .. } => "dependent-column",
            Self::EmptyRows { .. } => "empty-rows",
            Self::FewRows { .. } => "few-rows",
            Self::CloseCall { .. } => "close-call",
            Self::SearchLimit { .. } => "search-limit",
            Self::IndistinctGroups { .. } => "indistinct-groups",
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_groups = |count: usize| format!("{count} group{}", if count == 1 { "" } else { "s" });
        match *self {
            Self::Convergence(ref warning) => warning.fmt(f),
            Self::ConstantColumn { ref name } => {
                write!(f, "The column {name:?} is left out: it is constant, or has fewer than 3 values.")
            }
            Self::DependentColumn { ref name } => write!(
                f,
                "The column {name:?} is left out: it is a linear function of the other columns, such as a copy or a total."
            ),
            Self::EmptyRows { row_count } => {
                write!(f, "Rows with no value in any fitted column are left out: {row_count} of them.")
            }
            Self::FewRows { row_count, column_count } => write!(
                f,
                "{row_count} rows are few for {column_count} columns, so only widely separated groups can be found. \
                 Add rows, or fit fewer columns."
            ),
            Self::CloseCall { group_count, probability } => write!(
                f,
                "The number of groups is uncertain: the probability of {} is {:.0}%. State the number of components \
                 to see that answer.",
                format_groups(group_count),
                100.0 * probability
            ),
            Self::SearchLimit { component_count } => write!(
                f,
                "The search stopped at its limit of {component_count} components, so there may be more groups. Raise \
                 the limit, or fit parts of the data separately."
            ),
            Self::IndistinctGroups { group_count } => write!(
                f,
                "The stated components overlap: the data show only {}. Leave the number of components to the data.",
                format_groups(group_count)
            ),
        }
    }
}
