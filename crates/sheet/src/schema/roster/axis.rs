//! Rows and positions, which may be numbers or labels such as `B` or `R12`.

use foldhash::HashMap;

use crate::decode::row::{Cell, Row};
use crate::numeral::{Numeral, is_missing};
use crate::table::names::NameIndex;
use crate::table::parse::ParseContext;
use crate::text::fold_name;

/// The coordinates of a roster's trees in one direction.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    /// A coordinate for each tree, NaN where the roster has none.
    ///
    /// Numbers are kept, and so are those of labels such as `R12`. Other labels are numbered from 1
    /// in natural order: `A`, `B`, `Z`, `AA`; `2`, `2a`, `10`.
    pub values: Vec<f64>,
    /// The label of each coordinate in increasing order, if any is not a number.
    labels: Vec<(f64, String)>,
}

impl Axis {
    /// The row or position of a tree as the roster writes it; empty where it has none.
    pub fn label(&self, tree: usize) -> String {
        let value = self.values.get(tree).copied().unwrap_or(f64::NAN);
        match self.labels.binary_search_by(|(coordinate, _)| coordinate.total_cmp(&value)) {
            Ok(index) => self.labels[index].1.clone(),
            Err(_) if value.is_nan() => String::new(),
            Err(_) => Cell::Number(value).text().into(),
        }
    }
}

pub(super) struct AxisReader {
    column: usize,
    values: Vec<f64>,
    names: NameIndex,
    /// The index of each tree that has a label, and the index of that label.
    labelled: Vec<(u32, u32)>,
}

impl AxisReader {
    pub fn new(column: usize) -> Self {
        Self { column, values: Vec::new(), names: NameIndex::default(), labelled: Vec::new() }
    }

    pub fn read(&mut self, row: Row, context: &mut ParseContext) {
        let cell = row.cell(self.column);
        let value = match cell {
            _ if cell.is_ditto() => {
                let above = self.labelled.last().filter(|(tree, _)| *tree as usize + 1 == self.values.len());
                self.labelled.extend(above.map(|&(tree, label)| (tree + 1, label)));
                self.values.last().copied().unwrap_or(f64::NAN)
            }
            Cell::Number(value) if value.is_finite() => value,
            Cell::Number(_) => f64::NAN,
            Cell::Text(text) if let Some(numeral) = Numeral::parse_exact(text) => {
                context.resolve_numeral(numeral, text, self.column, row.line)
            }
            Cell::Text(text) => {
                if !is_missing(text) {
                    self.labelled.push((self.values.len() as u32, self.names.intern(&cell.label())));
                }
                f64::NAN
            }
        };
        self.values.push(value + 0.0);
    }

    /// `None` if the column is empty.
    pub fn finish(mut self) -> Option<Axis> {
        if self.labelled.is_empty() {
            let any = self.values.iter().any(|value| !value.is_nan());
            return any.then_some(Axis { values: self.values, labels: Vec::new() });
        }
        let mut numbers = HashMap::default();
        for (tree, value) in self.values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            let name = numbers
                .entry(value.to_bits())
                .or_insert_with(|| self.names.intern(&Cell::Number(*value).text()));
            self.labelled.push((tree as u32, *name));
        }
        let coordinates = assign_coordinates(&self.names.spellings);
        for (tree, name) in self.labelled {
            self.values[tree as usize] = coordinates[name as usize];
        }
        let mut labels: Vec<_> = coordinates.into_iter().zip(self.names.spellings).collect();
        labels.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(Axis { values: self.values, labels })
    }
}

/// A distinct coordinate for each of the distinct `labels`.
fn assign_coordinates(labels: &[String]) -> Vec<f64> {
    let split_label = |label: &String| {
        let label = fold_name(label);
        let (prefix, rest) = label.split_at(label.find(|c: char| c.is_ascii_digit()).unwrap_or(label.len()));
        let (digits, suffix) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        (prefix.len(), prefix.to_owned(), digits.parse::<u32>().ok(), suffix.to_owned())
    };
    let mut ordered: Vec<_> = labels.iter().map(split_label).zip(0..).collect();
    ordered.sort();
    let has_increasing_numbers = ordered.windows(2).all(|pair| {
        let ((_, prefix, number, _), (_, next_prefix, next_number, _)) = (&pair[0].0, &pair[1].0);
        prefix == next_prefix && number.is_some() && number < next_number
    });
    let mut coordinates = vec![0.0; labels.len()];
    for (rank, ((_, _, number, _), index)) in (1..).zip(ordered) {
        coordinates[index] = f64::from(number.filter(|_| has_increasing_numbers).unwrap_or(rank));
    }
    coordinates
}
