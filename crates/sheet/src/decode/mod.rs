//! Decodes bytes to a stream of rows, for each file format.

mod annotations;
pub(crate) mod columns;
pub(crate) mod delimited;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod row;
pub(crate) mod source;
pub(crate) mod workbook;

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Arc;

use self::columns::Columns;
use self::delimited::{Delimited, Separator};
use self::row::{Row, Selection};
use self::source::Source;
use self::workbook::Worksheet;
use crate::error::LocatedError;

/// One candidate decoding of a file: a separator of a text, or a worksheet of a workbook.
#[derive(Clone)]
pub(crate) enum Decoder {
    Columns(Arc<Columns>),
    Delimited(Delimited),
    Worksheet(Worksheet),
    #[cfg(feature = "parquet")]
    Parquet(Source),
}

impl Decoder {
    /// Every candidate decoding of `source`. The format is detected from its contents, never from its name.
    pub fn list_candidates(source: &Source, worksheet: Option<&str>) -> Result<Vec<Self>, LocatedError> {
        if let Some(columns) = &source.columns {
            return Ok(vec![Self::Columns(columns.clone())]);
        }
        let mut signature = Vec::new();
        source.reader().take(5).read_to_end(&mut signature)?;
        Ok(match signature.as_slice() {
            [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                Worksheet::list_candidates(source, signature[0] == b'P', worksheet)?
                    .map(Self::Worksheet)
                    .collect()
            }
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', next] if next.is_ascii_control() && !next.is_ascii_whitespace() => {
                vec![Self::Parquet(source.clone())]
            }
            _ => Delimited::list_candidates(source)?.map(Self::Delimited).collect(),
        })
    }

    /// Calls `visit` with each row from the first, until it breaks.
    pub fn scan(
        &self,
        selection: Selection,
        mut visit: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<(), LocatedError> {
        match self {
            Self::Columns(columns) => columns.scan(selection, visit),
            Self::Delimited(text) => text.scan(visit),
            Self::Worksheet(worksheet) => worksheet.scan(selection, &mut visit),
            #[cfg(feature = "parquet")]
            Self::Parquet(source) => parquet::scan(source, selection, &mut visit),
        }
    }

    /// Whether the format stores a name for each column, which the scan gives as line 1.
    pub fn has_column_names(&self) -> bool {
        !matches!(self, Self::Delimited(_) | Self::Worksheet(_))
    }

    pub fn separator(&self) -> Option<Separator> {
        if let Self::Delimited(text) = self { Some(text.separator) } else { None }
    }

    pub fn worksheet_name(&self) -> Option<&str> {
        if let Self::Worksheet(worksheet) = self { Some(&worksheet.name) } else { None }
    }
}
