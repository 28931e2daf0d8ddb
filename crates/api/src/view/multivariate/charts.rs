//! The pairs plot and the profiles.

use windrow_report::chart::{self, Chart, MAX_PAIRED_COLUMNS, RowGroup};
use windrow_report::number;

use crate::result::multivariate::{MultivariateResult, ScoredRow};

impl MultivariateResult {
    /// For each group, the distance of its mean from that of all rows in `column`, in sds of all rows.
    fn compute_standard_scores(&self, column: usize) -> Vec<f64> {
        let groups = || {
            self.fit
                .groups
                .iter()
                .map(|group| (group.share.median, group.means[column].median, group.sds[column].median))
        };
        let total_share: f64 = groups().map(|(share, ..)| share).sum();
        let centre = groups().map(|(share, mean, _)| share * mean).sum::<f64>() / total_share;
        let variance =
            groups().map(|(share, mean, sd)| share * ((mean - centre).powi(2) + sd * sd)).sum::<f64>()
                / total_share;
        groups().map(|(_, mean, _)| (mean - centre) / variance.sqrt()).collect()
    }

    /// The indices of the columns, those with the greatest fraction of their variance between the groups first.
    pub(super) fn rank_columns(&self) -> Vec<usize> {
        let compute_fraction = |column: usize| {
            let scores = self.compute_standard_scores(column).into_iter().zip(&self.fit.groups);
            scores.map(|(score, group)| group.share.median * score * score).sum::<f64>()
        };
        let mut columns: Vec<usize> = (0..self.fit.column_names.len()).collect();
        if self.fit.groups.len() > 1 {
            columns.sort_by(|&a, &b| compute_fraction(b).total_cmp(&compute_fraction(a)));
        }
        columns
    }

    pub(super) fn plot_pairs(&self) -> Chart {
        let mut columns = self.rank_columns();
        columns.truncate(MAX_PAIRED_COLUMNS);
        columns.sort_unstable();
        let select_values = |row: &ScoredRow| columns.iter().map(|&column| row.values[column]).collect();
        let create_group = |(index, label)| RowGroup {
            label,
            rows: self.plotted_rows.iter().filter(|row| row.group == index).map(select_values).collect(),
        };
        let groups: Vec<RowGroup> =
            self.list_group_names().into_iter().enumerate().map(create_group).collect();
        let doubtful = self.plotted_rows.iter().filter(|row| row.is_doubtful());
        let doubtful = RowGroup { label: "Doubtful".to_owned(), rows: doubtful.map(select_values).collect() };
        let names: Vec<&str> = columns.iter().map(|&column| self.fit.column_names[column].as_str()).collect();
        let (column_count, row_count) = (self.fit.column_names.len(), self.fit.row_count);
        let notes = [
            (column_count > names.len()).then(|| match groups.len() {
                1 => format!("These are the first {} of {column_count} columns.", names.len()),
                _ => format!(
                    "These are the {} of {column_count} columns in which the groups differ most.",
                    names.len()
                ),
            }),
            (row_count > self.plotted_rows.len()).then(|| {
                let [shown, all] =
                    [self.plotted_rows.len(), row_count].map(|count| number::format_integer(count as f64));
                format!("{shown} of {all} rows are shown.")
            }),
        ];
        chart::plot_pairs("The rows, coloured by group", &names, &groups, &doubtful)
            .with_name("pairs")
            .with_caption(notes.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    pub(super) fn plot_profiles(&self) -> Chart {
        let (columns, labels) = (self.rank_columns(), self.list_group_names());
        let scores: Vec<Vec<f64>> =
            columns.iter().map(|&column| self.compute_standard_scores(column)).collect();
        let profiles: Vec<(&str, Vec<f64>)> = labels
            .iter()
            .enumerate()
            .map(|(group, label)| (label.as_str(), scores.iter().map(|scores| scores[group]).collect()))
            .collect();
        let names: Vec<&str> = columns.iter().map(|&column| self.fit.column_names[column].as_str()).collect();
        chart::plot_profiles(
            "Each group's profile",
            "Group mean, in standard deviations from the mean of all rows",
            &names,
            &profiles,
        )
        .with_name("profiles")
        .with_caption("The columns in which the groups differ most come first.")
    }
}
