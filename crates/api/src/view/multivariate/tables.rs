//! The tables of groups, models and doubtful rows.

use windrow_dist::Summary;
use windrow_mcmc::mixture::multivariate::{Group, Model};
use windrow_report::{Column, Format, terminal};

use crate::result::multivariate::{MultivariateResult, ScoredRow};
use crate::view::groups::{
    build_interval_columns, format_group_label, get_interval_format, get_share_format,
};

/// The maximum number of value columns in the table of doubtful rows.
const MAX_DOUBTFUL_COLUMNS: usize = 3;

impl MultivariateResult {
    fn format_label(&self, group: usize) -> String {
        format_group_label(group, self.fit.groups[group].name.as_deref())
    }

    /// The groups side by side, in as many tables as fit them to the line.
    pub(super) fn format_profile_tables(&self) -> String {
        let names = ["Share".to_owned()].into_iter().chain(self.fit.column_names.iter().cloned());
        let mut tables = vec![vec![Column::text("Mean (SD)", names)]];
        for (group, name) in self.fit.groups.iter().zip(self.list_group_names()) {
            let format_cell = |column: usize| {
                let (mean, sd) = (group.means[column], group.sds[column]);
                // A column that is constant in this group takes its digits from the others.
                let max_sd = self.fit.groups.iter().map(|other| other.sds[column].median).fold(0.0, f64::max);
                let format = if max_sd > 0.0 {
                    Format::Uncertainty(if sd.median > 0.0 { sd.median } else { max_sd })
                } else {
                    Format::Plain
                };
                format!("{} ({})", format.apply(mean.median), format.apply(sd.median))
            };
            let share = get_share_format(&group.share).apply(group.share.median);
            let column = Column::preformatted(
                name,
                [share].into_iter().chain((0..group.means.len()).map(format_cell)),
            );
            let last = tables.len() - 1;
            tables[last].push(column);
            let is_too_wide = terminal::format_table(&tables[last])
                .lines()
                .any(|line| line.chars().count() > terminal::LINE_WIDTH);
            if is_too_wide && tables[last].len() > 2 {
                let moved = tables[last].pop();
                tables.push([tables[0][0].clone()].into_iter().chain(moved).collect());
            }
        }
        tables.iter().map(|columns| terminal::format_table(columns)).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn build_share_columns(&self) -> Vec<Column> {
        let groups = &self.fit.groups;
        let shares: Vec<_> = groups.iter().map(|group| Some(group.share)).collect();
        let mut columns =
            vec![Column::text("Group", (0..groups.len()).map(|group| self.format_label(group)))];
        columns.extend(build_interval_columns("Share", &shares, self.level, get_share_format));
        columns.push(Column::numbers(
            "Components",
            groups.iter().map(|group| group.components.len() as f64),
            Format::Integer,
        ));
        columns
    }

    /// A row for each column and group.
    pub(super) fn build_profile_columns(&self) -> Vec<Column> {
        let (names, groups) = (&self.fit.column_names, &self.fit.groups);
        let cells =
            || (0..names.len()).flat_map(|column| (0..groups.len()).map(move |group| (column, group)));
        let mut columns = vec![
            Column::text("Column", cells().map(|(column, _)| &names[column])),
            Column::text("Group", cells().map(|(_, group)| self.format_label(group))),
        ];
        let mut add_statistic = |header: &str, get_summaries: fn(&Group) -> &[Summary]| {
            let summaries: Vec<_> =
                cells().map(|(column, group)| Some(get_summaries(&groups[group])[column])).collect();
            columns.extend(build_interval_columns(header, &summaries, self.level, get_interval_format));
        };
        add_statistic("Mean", |group| &group.means);
        add_statistic("SD", |group| &group.sds);
        columns
    }

    pub(super) fn build_doubtful_columns(&self) -> Vec<Column> {
        let rows = || self.doubtful_rows.iter();
        let get_reason = |row: &ScoredRow| match (row.is_outlier, row.is_labelled) {
            (true, _) => "unlike any group",
            (false, true) => "unlike its label",
            (false, false) => "between groups",
        };
        let mut columns = vec![
            Column::preformatted("Line", rows().map(|row| row.line.to_string())),
            Column::text("Reason", rows().map(get_reason)),
            Column::text("Group", rows().map(|row| self.format_label(row.group))),
        ];
        if self.fit.groups.len() > 1 {
            columns.extend([
                Column::numbers("Chance", rows().map(|row| row.probability), Format::Probability),
                Column::text(
                    "Other group",
                    rows()
                        .map(|row| row.rival.map(|(group, _)| self.format_label(group)).unwrap_or_default()),
                ),
                Column::numbers(
                    "Its chance",
                    rows().map(|row| row.rival.map(|(_, probability)| probability)),
                    Format::Probability,
                ),
            ]);
        }
        let build_values = |column: usize| {
            let values = rows().map(|row| Some(row.values[column]).filter(|value| !value.is_nan()));
            Column::numbers(format!("Value of {}", self.fit.column_names[column]), values, Format::Plain)
        };
        columns.extend(self.rank_columns().into_iter().take(MAX_DOUBTFUL_COLUMNS).map(build_values));
        columns
    }

    pub(super) fn build_candidate_columns(&self) -> Vec<Column> {
        let models = || self.fit.candidates.iter();
        let build_column = |header: &str, format, get_figure: fn(&Model) -> f64| {
            Column::numbers(header, models().map(get_figure), format)
        };
        let format_family = |model: &Model| {
            model.degrees_of_freedom.map_or("normal".to_owned(), |degrees| format!("Student t({degrees})"))
        };
        vec![
            build_column("Components", Format::Integer, |model| model.components as f64),
            build_column("Groups", Format::Integer, |model| model.groups as f64),
            Column::text("Family", models().map(format_family)),
            build_column("Skewed columns", Format::Integer, |model| model.skewed_columns.len() as f64),
            build_column("Log evidence", Format::Decimals(1), |model| model.log_evidence),
            build_column("Chance", Format::Probability, |model| model.probability),
            Column::text(
                "Choice",
                models()
                    .map(|model| if model.components == self.fit.model.components { "chosen" } else { "" }),
            ),
        ]
    }
}
