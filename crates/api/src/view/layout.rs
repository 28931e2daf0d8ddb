//! Which column of a file was used as what.

use windrow_sheet::Layout;

/// The columns that were used, those that selected rows and those that were ignored.
pub(super) fn columns_sentence(layout: &Layout) -> String {
    const MAX_LISTED: usize = 12;
    let mut text = format!("From {}, read {layout}.", layout.file);
    for (label, headers) in
        [("Rows chosen by", &layout.filtered_columns), ("Ignored", &layout.ignored_columns)]
    {
        let mut listed: Vec<String> =
            headers.iter().take(MAX_LISTED).map(|header| format!("\"{header}\"")).collect();
        listed
            .extend((headers.len() > MAX_LISTED).then(|| format!("and {} more", headers.len() - MAX_LISTED)));
        if !listed.is_empty() {
            text += &format!(" {label}: {}.", listed.join(", "));
        }
    }
    text
}
