//! Checking a snapshot as it streams by. Its last 32 bytes are the SHA-256 of all before them.

use crate::format;
use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

const TRAILER: usize = 32;
/// The database before the trailer is a whole number of these.
const SECTOR: u64 = 512;

#[derive(Default)]
pub struct Checker {
    body: Sha256,
    /// The last bytes so far, which may turn out to be the trailer.
    tail: Vec<u8>,
    pub size: u64,
}

impl Checker {
    pub fn add(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        self.tail.extend_from_slice(bytes);
        self.body.update(self.tail.drain(..self.tail.len().saturating_sub(TRAILER)));
    }

    /// Gives the checksum of the whole file.
    pub fn finish(self) -> Result<String> {
        check_size(self.size)?;
        ensure!(
            self.body.clone().finalize()[..] == self.tail,
            "the snapshot is corrupt: it does not match its own hash"
        );
        Ok(format::checksum(self.body.chain_update(self.tail)))
    }
}

/// What a snapshot's size alone gives away.
pub fn check_size(size: u64) -> Result<()> {
    ensure!(
        size % SECTOR == TRAILER as u64,
        "the snapshot is cut short, or is not from `etcdctl snapshot save`: it ends in no hash"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(file: &[u8], chunk: usize) -> Result<String, String> {
        let mut checker = Checker::default();
        file.chunks(chunk).for_each(|bytes| checker.add(bytes));
        checker.finish().map_err(|error| error.to_string())
    }

    #[test]
    fn takes_only_a_whole_snapshot_however_it_is_cut_up() {
        let mut file: Vec<u8> = (0..4096).map(|n| n as u8).collect();
        file.extend(Sha256::digest(&file));
        for chunk in [1, 31, 32, 4096, 9999] {
            assert_eq!(check(&file, chunk), Ok(format!("sha256:{}", hex::encode(Sha256::digest(&file)))));
        }
        assert!(check(&file[..4096], 64).unwrap_err().contains("cut short"));
        assert!(check(&file[..544], 64).unwrap_err().contains("corrupt"));
        file[7] ^= 1;
        assert!(check(&file, 64).unwrap_err().contains("corrupt"));
    }
}
