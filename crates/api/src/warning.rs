//! Each crate's typed warnings as a code and a message.

use windrow_report::Warning;

pub(crate) trait ToWarning {
    fn to_warning(&self) -> Warning;
}

macro_rules! impl_to_warning {
    ($($warning:ty,)*) => {$(
        impl ToWarning for $warning {
            fn to_warning(&self) -> Warning {
                Warning::new(self.code(), self)
            }
        }
    )*};
}

impl_to_warning!(
    windrow_crop::RosterWarning,
    windrow_crop::Warning,
    windrow_crop::history::HistoryWarning,
    windrow_crop::sizes::SizeWarning,
    windrow_grid::GridWarning,
    windrow_mcmc::ConvergenceWarning,
    windrow_mcmc::mixture::MixtureWarning,
    windrow_mcmc::mixture::multivariate::Warning,
    windrow_sheet::Warning,
    windrow_sim::SimWarning,
);
