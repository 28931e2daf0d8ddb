//! Data sets that are built in, so that an installed `windrow` can be tried without any file.

use clap::ValueEnum;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Example {
    /// Ten of 1,800 mango trees, from an exercise by Allen B. Downey for Think Bayes
    #[default]
    Mango,
    /// A made-up delivery from that orchard, for review
    MangoDeliveries,
    /// Death notices a day, from Hasselblad (1969)
    DeathNotices,
}

impl Example {
    pub fn get_contents(self) -> &'static str {
        match self {
            Self::Mango => include_str!("../samples/mango.csv"),
            Self::MangoDeliveries => include_str!("../samples/mango-deliveries.csv"),
            Self::DeathNotices => include_str!("../samples/death-notices.csv"),
        }
    }
}
