//! Arrow arrays to a Parquet file.

use std::io::{self, Write};
use std::sync::Arc;

use polars_arrow::array::Array;
use polars_arrow::datatypes::{ArrowSchema, Field};
use polars_arrow::legacy::error::{PolarsError, PolarsResult};
use polars_arrow::record_batch::RecordBatchT;
use polars_parquet::write::{
    CompressionOptions, Encoding, FileWriter, StatisticsOptions, Version, WriteOptions, row_group_iter,
};

const ROW_GROUP_LENGTH: usize = 1 << 18;

/// Writes named columns of equal length.
pub(super) fn write_parquet(columns: Vec<(&str, Box<dyn Array>)>, output: &mut dyn Write) -> io::Result<()> {
    write_row_groups(&columns, output).map_err(|error| match error {
        PolarsError::IO { error, .. } => io::Error::new(error.kind(), error),
        other => io::Error::other(other),
    })
}

fn write_row_groups(columns: &[(&str, Box<dyn Array>)], output: &mut dyn Write) -> PolarsResult<()> {
    let fields = columns.iter().map(|(name, array)| Field::new((*name).into(), array.dtype().clone(), true));
    let schema = Arc::new(ArrowSchema::from_iter_check_duplicates(fields)?);
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        version: Version::V1,
        compression: CompressionOptions::Zstd(None),
        data_page_size: None,
    };
    let mut writer = FileWriter::try_new(output, (*schema).clone(), options)?;
    let row_count = columns.first().map_or(0, |(_, array)| array.len());
    for start in (0..row_count).step_by(ROW_GROUP_LENGTH) {
        let length = ROW_GROUP_LENGTH.min(row_count - start);
        let arrays = columns.iter().map(|(_, array)| array.sliced(start, length)).collect();
        let batch = RecordBatchT::try_new(length, schema.clone(), arrays)?;
        let encodings = vec![vec![Encoding::Plain]; columns.len()].into();
        let fields = writer.parquet_schema().fields().to_vec();
        writer.write(length as u64, row_group_iter(batch, encodings, fields, options))?;
    }
    writer.end(None).map(drop)
}
