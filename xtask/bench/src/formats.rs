//! Saves one column of values in each file format that Windrow reads.

use std::fs::File;
use std::io::Write;

use anyhow::Result;
use rust_xlsxwriter::Workbook;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::inputs::build_value_table;
use crate::workbench::Workbench;

pub type Writer = fn(&Workbench, &str, Vec<f64>) -> Result<()>;

/// Each format's name, the name of a file in it, and its writer.
pub const FORMATS: [(&str, &str, Writer); 6] = [
    ("CSV", "data.csv", write_by_extension),
    ("TSV", "data.tsv", write_with_row_numbers),
    ("UTF-16 text", "data.txt", write_utf16),
    ("Parquet", "data.parquet", write_by_extension),
    ("xlsx", "data.xlsx", write_xlsx),
    ("ods", "data.ods", write_ods),
];

fn write_by_extension(bench: &Workbench, name: &str, values: Vec<f64>) -> Result<()> {
    bench.save(name, &build_value_table(values))
}

/// A second column, so that the file has separators.
fn write_with_row_numbers(bench: &Workbench, name: &str, values: Vec<f64>) -> Result<()> {
    let rows = 1..=values.len() as i64;
    bench.save(name, &build_value_table(values).integers("id", rows))
}

fn write_utf16(bench: &Workbench, name: &str, values: Vec<f64>) -> Result<()> {
    let text = format!("\u{feff}{}", build_value_table(values).to_csv().trim_start_matches('\u{feff}'));
    bench.write(name, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
}

fn write_xlsx(bench: &Workbench, name: &str, values: Vec<f64>) -> Result<()> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "value")?.write_column(1, 0, values)?;
    Ok(workbook.save(bench.path(name))?)
}

fn write_ods(bench: &Workbench, name: &str, values: Vec<f64>) -> Result<()> {
    const MEDIA_TYPE: &str = "application/vnd.oasis.opendocument.spreadsheet";
    let namespace =
        |prefix: &str| format!(r#"xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0""#);
    let row = |attributes: &str, text: &str| {
        format!(
            "<table:table-row><table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell></table:table-row>"
        )
    };
    let number = |value: &f64| {
        row(&format!(r#"office:value-type="float" office:value="{value}""#), &value.to_string())
    };
    let content = format!(
        "<office:document-content {}><office:body><office:spreadsheet><table:table table:name=\"data\">{}{}\
         </table:table></office:spreadsheet></office:body></office:document-content>",
        ["office", "table", "text"].map(namespace).join(" "),
        row(r#"office:value-type="string""#, "value"),
        values.iter().map(number).collect::<String>(),
    );
    let manifest = format!("<manifest:manifest {}/>", namespace("manifest"));
    let mut archive = ZipWriter::new(File::create(bench.path(name))?);
    for (part, text) in
        [("mimetype", MEDIA_TYPE), ("META-INF/manifest.xml", &manifest), ("content.xml", &content)]
    {
        archive.start_file(part, SimpleFileOptions::default())?;
        archive.write_all(text.as_bytes())?;
    }
    archive.finish()?;
    Ok(())
}
