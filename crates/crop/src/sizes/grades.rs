//! One variety's size classes, validated and in ascending order.

use super::error::{SizeError, SizeWarning};
use super::input::{Grade, SizeUnit};

#[derive(Clone, Debug)]
pub(super) struct GradeScale {
    pub unit: SizeUnit,
    pub grades: Vec<Grade>,
    /// The distinct finite limits as lengths, in ascending order.
    pub edges: Vec<f64>,
    /// For each interval below, between and above the edges, the index of its class; `None` for ungraded fruit.
    pub interval_grades: Vec<Option<usize>>,
}

impl GradeScale {
    /// The classes of `variety`; `None` if `all_grades` is empty.
    pub fn new(
        all_grades: &[Grade],
        variety: Option<&str>,
        warnings: &mut Vec<SizeWarning>,
    ) -> Result<Option<Self>, SizeError> {
        let select = |name| all_grades.iter().filter(move |grade| grade.variety.as_deref() == name).cloned();
        let mut grades: Vec<Grade> = select(variety).collect();
        if grades.is_empty() {
            grades.extend(select(None));
        }
        let Some(unit) = grades.first().map(|grade| grade.unit) else {
            let error = SizeError::GradesMissing { variety: variety.map(str::to_owned) };
            return if all_grades.is_empty() { Ok(None) } else { Err(error) };
        };
        (0..grades.len()).try_for_each(|index| validate_grade(&grades[index], &grades[..index]))?;
        grades.sort_by(|one, other| get_limits(one).0.total_cmp(&get_limits(other).0));
        close_gaps(&mut grades, warnings);

        let mut limits: Vec<f64> = grades.iter().flat_map(|grade| [grade.min, grade.max]).flatten().collect();
        limits.retain(|&limit| limit > 0.0);
        limits.dedup();
        let find_grade =
            |start: f64| grades.iter().map(get_limits).position(|(min, max)| (min..max).contains(&start));
        let interval_grades = [0.0].iter().chain(&limits).copied().map(find_grade).collect();
        let edges = limits.into_iter().map(|limit| unit.to_length(limit)).collect();
        Ok(Some(Self { unit, grades, edges, interval_grades }))
    }
}

fn get_limits(grade: &Grade) -> (f64, f64) {
    (grade.min.unwrap_or(0.0), grade.max.unwrap_or(f64::INFINITY))
}

fn validate_grade(grade: &Grade, earlier: &[Grade]) -> Result<(), SizeError> {
    let (line, name, (min, max)) = (grade.line, grade.name.clone(), get_limits(grade));
    let is_valid = (0.0..max).contains(&min)
        && grade.max.is_none_or(f64::is_finite)
        && grade.carton_kg.is_none_or(|kg| kg.is_normal() && kg > 0.0)
        && grade.price_per_kg.is_none_or(|price| (0.0..f64::INFINITY).contains(&price));
    if !is_valid {
        return Err(SizeError::InvalidGrade { line, name });
    }
    for other in earlier {
        let ((other_min, other_max), other_line) = (get_limits(other), other.line);
        if other.name == name {
            return Err(SizeError::RepeatedGrade { line, name, first_line: other_line });
        } else if other.unit != grade.unit {
            return Err(SizeError::MixedGradeUnits { line, unit: grade.unit, other_line });
        } else if min < other_max && other_min < max {
            return Err(SizeError::OverlappingGrades { line, name, other: other.name.clone(), other_line });
        }
    }
    Ok(())
}

/// Packhouses print inclusive limits, such as 60–64 and 65–69 mm. No fruit falls between those.
fn close_gaps(grades: &mut [Grade], warnings: &mut Vec<SizeWarning>) {
    const MAX_GAP: f64 = 1.0 + 1e-9;
    for index in 1..grades.len() {
        let (max, min) = (get_limits(&grades[index - 1]).1, get_limits(&grades[index]).0);
        if min > max && min - max <= MAX_GAP {
            grades[index - 1].max = Some(min);
            if !warnings.iter().any(|warning| matches!(warning, SizeWarning::GapsClosed { .. })) {
                warnings.push(SizeWarning::GapsClosed { max, min });
            }
        }
    }
}
