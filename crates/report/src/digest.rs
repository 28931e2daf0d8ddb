//! SHA-256 hashes, in hexadecimal.

use std::io::{self, BufRead, BufReader, Read};

use sha2::{Digest, Sha256};

use crate::document::Input;

pub(crate) fn compute_hash(bytes: &[u8]) -> String {
    to_hexadecimal(&Sha256::digest(bytes))
}

fn to_hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Input {
    /// Hashes a file's contents without holding them in memory.
    ///
    /// # Errors
    /// If they cannot be read.
    pub fn from_reader(name: &str, contents: impl Read) -> io::Result<Self> {
        let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 16, contents), Sha256::new());
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(Self { name: name.to_owned(), sha256: to_hexadecimal(&hasher.finalize()) })
    }
}
