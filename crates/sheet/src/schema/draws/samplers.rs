//! The columns and comments that samplers write beside their draws.

use crate::table::header::Header;
use crate::text::to_key;

/// The `internals` of a Turing chain, without its log density, which is diagnosed as Stan's `lp__` is.
#[rustfmt::skip]
const TURING_INTERNALS: [&str; 13] = [
    "hamiltonian_energy", "hamiltonian_energy_error", "max_hamiltonian_energy_error", "numerical_error",
    "nom_step_size", "n_steps", "is_accept", "acceptance_rate", "log_density", "tree_depth", "step_size",
    "logprior", "loglikelihood",
];

/// Whether the headers have one that only Turing writes. Elsewhere `step_size` may be a parameter.
pub(super) fn is_turing(names: &[String]) -> bool {
    let has_any = |known: &[&str]| names.iter().any(|name| known.contains(&name.as_str()));
    has_any(&TURING_INTERNALS[..5]) || (has_any(&["logprior"]) && has_any(&["logjoint"]))
}

/// Whether a column describes the sampler or numbers the rows, and so is not a parameter.
pub(super) fn is_sampler_column(name: &str, is_turing: bool) -> bool {
    (name.ends_with("__") && !name.eq_ignore_ascii_case("lp__"))
        || (is_turing && TURING_INTERNALS.contains(&name))
        || is_divergence_column(name)
        || ["('sample_stats',", "('warmup_"].iter().any(|group| name.starts_with(group))
        || name.is_empty()
        || to_key(name) == "unnamed0"
}

/// The headers that Stan, ArviZ and Turing give the column of divergent transitions.
pub(super) fn is_divergence_column(name: &str) -> bool {
    let known = ["divergent__", "diverging", "('sample_stats', 'diverging')", "numerical_error"];
    known.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// A setting from CmdStan's comments.
fn get_setting<'a>(comments: &'a [String], key: &str) -> Option<&'a str> {
    comments.iter().find_map(|comment| {
        let (name, value) = comment.trim_start_matches(['#', ' ']).split_once('=')?;
        (name.trim() == key).then(|| value.split_whitespace().next())?
    })
}

/// What a file holds, if that is not the equally weighted draws of Markov chains.
pub(super) fn find_non_markov_method(header: &Header) -> Option<&'static str> {
    let has_column = |name: &str| header.names.iter().any(|header| header == name);
    match get_setting(&header.comments, "method") {
        Some("variational") => Some("variational output"),
        Some("pathfinder") => Some("Pathfinder's variational output"),
        Some("laplace") => Some("a sample from a Laplace approximation"),
        Some("optimize") => Some("the output of an optimiser"),
        _ if ["log_g__", "log_q__", "lp_approx__"].into_iter().any(has_column) => {
            Some("variational or other approximate output")
        }
        // Alone, `weight` is more probably a parameter than the weight of a particle.
        _ if has_column("weight") && ["le", "logevidence"].into_iter().any(has_column) => {
            Some("a weighted sample")
        }
        _ => has_column(".log_weight").then_some("a weighted sample (.log_weight)"),
    }
}

/// The number of warm-up rows that CmdStan's settings declare for a run that does not adapt.
/// A run that adapts marks the end of its warm-up with a comment.
pub(super) fn count_saved_warm_up(comments: &[String]) -> usize {
    let get_number = |key| get_setting(comments, key).and_then(|value| value.parse::<usize>().ok());
    let is_saved = matches!(get_setting(comments, "save_warmup"), Some("1" | "true"))
        && matches!(get_setting(comments, "engaged"), Some("0" | "false"))
        && get_setting(comments, "algorithm") != Some("fixed_param");
    let count = get_number("num_warmup").filter(|_| is_saved).unwrap_or(0);
    count.div_ceil(get_number("thin").unwrap_or(1).max(1))
}
