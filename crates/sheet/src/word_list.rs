//! Fixed word lists with a fast negative lookup, for testing every cell of a large file.

/// Words that match in any ASCII letter case. Most text is rejected by its first byte and length alone.
pub(crate) struct WordList {
    words: &'static [&'static str],
    /// For each lower-case first byte, a bit for the length of each word that starts with it.
    lengths: [u32; 256],
}

impl WordList {
    /// No word has this many bytes.
    pub const LENGTH_LIMIT: usize = u32::BITS as usize;

    /// The words must not be empty.
    pub const fn new(words: &'static [&'static str]) -> Self {
        let (mut lengths, mut index) = ([0; 256], 0);
        while index < words.len() {
            let word = words[index].as_bytes();
            lengths[word[0].to_ascii_lowercase() as usize] |= 1 << word.len();
            index += 1;
        }
        Self { words, lengths }
    }

    #[inline]
    pub fn contains(&self, text: impl AsRef<[u8]>) -> bool {
        let text = text.as_ref();
        let Some(first) = text.first().filter(|_| text.len() < Self::LENGTH_LIMIT) else { return false };
        self.lengths[usize::from(first.to_ascii_lowercase())] & (1 << text.len()) != 0
            && self.words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
    }
}
