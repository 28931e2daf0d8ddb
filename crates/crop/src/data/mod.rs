//! What the user knows, and its validated form.

pub(crate) mod expected_crop;
pub(crate) mod factor;
pub(crate) mod farm;
pub(crate) mod moments;
pub(crate) mod part;
pub(crate) mod roster;
pub(crate) mod sample;
pub(crate) mod stratum;
pub(crate) mod survey;
pub(crate) mod uncertain;
pub(crate) mod unit;
pub(crate) mod validation;
