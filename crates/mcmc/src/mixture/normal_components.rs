//! A quick fit of normal components, for models that go on to refine them.

use super::data::observations::Observations;
use super::error::MixtureError;
use super::family::Family;
use super::fit::fit;
use super::settings::Settings;

/// The posterior medians of the mixing weight, mean and sd of each normal component that `values` call for, in
/// ascending order of mean. The chains are short, so the medians are rough.
pub fn find_normal_components(values: &[f64], max_components: usize) -> Result<Vec<[f64; 3]>, MixtureError> {
    let settings = Settings {
        family: Some(Family::Normal),
        max_components,
        chains: 2,
        draws: Some(100),
        ..Settings::default()
    };
    let fitted = fit(&Observations::from_values(values)?, &settings)?;
    let get_median =
        |name: &str, number: usize| Some(fitted.parameter(&format!("{name}[{number}]"))?.summary.median);
    let get_component = |number| {
        Some([
            get_median("share", number).unwrap_or(1.0),
            get_median("mean", number)?,
            get_median("sd", number)?,
        ])
    };
    Ok((1..).map_while(get_component).collect())
}
