//! Where bytes come from.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use tempfile::SpooledTempFile;

use super::columns::{ColumnValues, Columns};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::text::sanitize;

/// A stream longer than this is kept on disk.
const STREAM_MEMORY: usize = 4 << 20;

const CHUNK_BYTES: usize = 1 << 16;
/// The most chunks that are shown to the encoding detector. It skips ASCII at the speed of reading.
const MAX_DETECTION_CHUNKS: usize = 512;

/// A named input that can be read any number of times.
///
/// Standard input and pipes are copied to an unnamed temporary file as they are read, so memory does not
/// grow with their length. Clones share the input.
#[derive(Clone)]
pub struct Source {
    name: String,
    store: Arc<Mutex<Store>>,
    /// For columns in memory, whose `store` is empty.
    pub(super) columns: Option<Arc<Columns>>,
}

enum Store {
    Bytes(Cursor<Vec<u8>>),
    File(File),
    Stream(Stream),
}

struct Stream {
    /// `None` once it has ended: a terminal would wait for more.
    input: Option<Box<dyn Read + Send>>,
    copy: SpooledTempFile,
    copied: u64,
}

impl Source {
    /// Opens a file, or standard input if the path is `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Ok(Self::stream("standard input", io::stdin()));
        }
        let name = path.to_string_lossy();
        let to_error = |cause| Error::input(&sanitize(&name), ErrorKind::Io(cause));
        let file = File::open(path).map_err(to_error)?;
        let kind = file.metadata().map_err(to_error)?.file_type();
        if kind.is_dir() {
            return Err(to_error(io::ErrorKind::IsADirectory.into()));
        }
        Ok(if kind.is_file() { Self::new(&name, Store::File(file)) } else { Self::stream(&name, file) })
    }

    /// An input that is already in memory.
    pub fn bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(name, Store::Bytes(Cursor::new(bytes.into())))
    }

    /// A table that is already in memory, as named columns.
    pub fn from_columns(
        name: &str,
        columns: impl IntoIterator<Item = (impl Into<String>, impl Into<ColumnValues>)>,
    ) -> Self {
        let columns = columns.into_iter().map(|(header, values)| (header.into(), values.into()));
        Self { columns: Some(Arc::new(Columns(columns.collect()))), ..Self::bytes(name, []) }
    }

    /// An input that can itself be read only once.
    pub fn stream(name: &str, input: impl Read + Send + 'static) -> Self {
        let copy = SpooledTempFile::new(STREAM_MEMORY);
        Self::new(name, Store::Stream(Stream { input: Some(Box::new(input)), copy, copied: 0 }))
    }

    fn new(name: &str, store: Store) -> Self {
        Self { name: sanitize(name).into_owned(), store: Arc::new(Mutex::new(store)), columns: None }
    }

    /// The same input under another name in messages.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: sanitize(name).into_owned(), ..self }
    }

    /// The name used in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the two are clones of one input.
    pub fn is_same_input(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.store, &other.store)
    }

    /// Reads a file of at most `max_bytes` into memory and closes it, for this source and its clones. Later changes
    /// to the file then have no effect on them.
    pub fn buffer_file(&self, max_bytes: u64) -> io::Result<()> {
        let mut store = self.lock();
        if let Store::File(file) = &mut *store
            && file.metadata()?.len() <= max_bytes
        {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            *store = Store::Bytes(Cursor::new(bytes));
        }
        Ok(())
    }

    /// The input as text, or `None` if that has more than `max_bytes`.
    pub fn read_text(&self, max_bytes: usize) -> io::Result<Option<String>> {
        let (mut chunks, mut text) = (self.decode()?, String::new());
        while !chunks.append_to(&mut text)? && text.len() <= max_bytes {}
        Ok((text.len() <= max_bytes).then_some(text))
    }

    /// The one way from bytes to text: `chardetng` names the encoding, and `encoding_rs` decodes it unless a
    /// byte order mark names another.
    pub(crate) fn decode(&self) -> io::Result<TextChunks> {
        let (mut detector, mut sample) = (EncodingDetector::new(Iso2022JpDetection::Deny), self.cursor());
        let (mut chunk, mut evidence_chunks) = (Vec::new(), 0);
        for _ in 0..MAX_DETECTION_CHUNKS {
            let is_last = sample.read_chunk(&mut chunk)?;
            evidence_chunks += usize::from(detector.feed(&chunk, is_last));
            if is_last || evidence_chunks == 2 {
                break;
            }
        }
        Ok(TextChunks::new(self, detector.guess(None, Utf8Detection::Allow)))
    }

    /// The raw bytes from the start, for hashing or copying. Unbuffered.
    pub fn reader(&self) -> impl Read + Seek + use<> {
        self.columns
            .as_ref()
            .map_or_else(|| self.cursor(), |columns| Self::bytes("", columns.encode()).cursor())
    }

    pub(crate) fn cursor(&self) -> SourceCursor {
        SourceCursor { source: self.clone(), position: 0 }
    }

    fn lock(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}

impl Stream {
    /// Copies input until the copy reaches `end` or the input does.
    fn copy_to(&mut self, end: u64) -> io::Result<()> {
        let Some(input) = self.input.as_mut().filter(|_| self.copied < end) else { return Ok(()) };
        let requested = end.min(limits::MAX_STREAM_BYTES + 1) - self.copied;
        self.copy.seek(SeekFrom::End(0))?;
        let mut copy = io::BufWriter::with_capacity(1 << 16, &mut self.copy);
        let received = io::copy(&mut input.take(requested), &mut copy)?;
        copy.flush()?;
        self.copied += received;
        if self.copied > limits::MAX_STREAM_BYTES {
            let gib = limits::MAX_STREAM_BYTES >> 30;
            return Err(io::Error::other(format!("a pipe may carry at most {gib} GiB; name a file instead")));
        }
        if received < requested {
            self.input = None;
        }
        Ok(())
    }
}

/// The text of a [`Source`], a chunk at a time. A clone starts again from the beginning.
pub(crate) struct TextChunks {
    cursor: SourceCursor,
    encoding: &'static encoding_rs::Encoding,
    decoder: encoding_rs::Decoder,
    bytes: Vec<u8>,
}

impl TextChunks {
    fn new(source: &Source, encoding: &'static encoding_rs::Encoding) -> Self {
        Self { cursor: source.cursor(), encoding, decoder: encoding.new_decoder(), bytes: Vec::new() }
    }

    pub fn get_encoding(&self) -> &'static encoding_rs::Encoding {
        self.encoding
    }

    /// Appends the next chunk, and returns whether it was the last.
    pub fn append_to(&mut self, text: &mut String) -> io::Result<bool> {
        let is_last = self.cursor.read_chunk(&mut self.bytes)?;
        text.reserve(self.decoder.max_utf8_buffer_length(self.bytes.len()).unwrap_or_default());
        let _ = self.decoder.decode_to_string(&self.bytes, text, is_last);
        Ok(is_last)
    }
}

impl Clone for TextChunks {
    fn clone(&self) -> Self {
        Self::new(&self.cursor.source, self.encoding)
    }
}

/// One reader's position in a [`Source`].
pub(crate) struct SourceCursor {
    source: Source,
    position: u64,
}

impl SourceCursor {
    fn read_chunk(&mut self, chunk: &mut Vec<u8>) -> io::Result<bool> {
        chunk.clear();
        chunk.reserve(CHUNK_BYTES);
        Ok(self.take(CHUNK_BYTES as u64).read_to_end(chunk)? < CHUNK_BYTES)
    }
}

fn read_at(from: &mut (impl Read + Seek), position: u64, buffer: &mut [u8]) -> io::Result<usize> {
    from.seek(SeekFrom::Start(position))?;
    from.read(buffer)
}

impl Read for SourceCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = match &mut *self.source.lock() {
            Store::Bytes(bytes) => read_at(bytes, self.position, buffer),
            Store::File(file) => read_at(file, self.position, buffer),
            Store::Stream(stream) => {
                stream.copy_to(self.position.saturating_add(buffer.len() as u64))?;
                read_at(&mut stream.copy, self.position, buffer)
            }
        }?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for SourceCursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let (base, offset) = match to {
            SeekFrom::Start(position) => (position, 0),
            SeekFrom::Current(offset) => (self.position, offset),
            SeekFrom::End(offset) => match &mut *self.source.lock() {
                Store::Bytes(bytes) => (bytes.get_ref().len() as u64, offset),
                Store::File(file) => (file.metadata()?.len(), offset),
                Store::Stream(stream) => {
                    stream.copy_to(u64::MAX)?;
                    (stream.copied, offset)
                }
            },
        };
        self.position = base.checked_add_signed(offset).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
