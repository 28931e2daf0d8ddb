//! A log density with a gradient.

/// A log density with its gradient, over coordinates that may take any real value.
///
/// Chains start at random between −2 and 2 in each coordinate, so scale them to put the posterior near there.
pub trait Model: Sync {
    /// One name for each coordinate.
    fn names(&self) -> Vec<String>;

    /// The log density at `position`, up to a constant. Writes its gradient to `gradient`.
    ///
    /// A result that is not finite rejects the position, and counts as a divergence.
    fn ln_density(&self, position: &[f64], gradient: &mut [f64]) -> f64;

    /// Turns a position into the parameters to record, such as a log sd into the sd.
    fn to_parameters(&self, _position: &mut [f64]) {}
}

/// A [`Model`] from the coordinates' names and a closure that does what [`Model::ln_density`] does.
///
/// ```
/// use windrow_mcmc::nuts::{Nuts, from_fn};
/// use windrow_mcmc::Streams;
///
/// let standard_normal = from_fn(&["x"], |position, gradient| {
///     gradient[0] = -position[0];
///     -position[0] * position[0] / 2.0
/// });
/// let fit = Nuts::default().sample(&standard_normal, Streams::new(1))?;
/// assert_eq!((fit.draws.iterations(), fit.divergences), (1000, 0));
/// # Ok::<(), windrow_mcmc::nuts::NutsError>(())
/// ```
pub fn from_fn(names: &[&str], ln_density: impl Fn(&[f64], &mut [f64]) -> f64 + Sync) -> impl Model {
    struct Closure<F>(Vec<String>, F);
    impl<F: Fn(&[f64], &mut [f64]) -> f64 + Sync> Model for Closure<F> {
        fn names(&self) -> Vec<String> {
            self.0.clone()
        }
        fn ln_density(&self, position: &[f64], gradient: &mut [f64]) -> f64 {
            self.1(position, gradient)
        }
    }
    Closure(names.iter().map(|name| name.to_string()).collect(), ln_density)
}
