//! Compression and encryption. The results are ordinary zstd and age streams, which those programs' commands open.

use anyhow::{Context, Result, anyhow, ensure};
use quorate_api::location::Location;
use std::io::{self, BufRead, Read, Write};
use std::path::Path;

const COMPRESSED: &str = ".zst";
const ENCRYPTED: &str = ".age";
/// zstd's fastest ordinary level. The agent shares its node with etcd.
const LEVEL: i32 = 1;

/// How files are written.
#[derive(Clone)]
pub struct Codec {
    compress: bool,
    #[expect(deprecated, reason = "the API takes age's X25519 keys, which are the ones that people have")]
    recipients: Vec<age::x25519::Recipient>,
}

pub struct Encoder<W: Write>(Compressor<W>);

enum Compressor<W: Write> {
    Off(Encryptor<W>),
    On(zstd::Encoder<'static, Encryptor<W>>),
}

enum Encryptor<W: Write> {
    Off(W),
    On(age::stream::StreamWriter<W>),
}

/// The private keys that files are read with. It has no `Debug`, so that it cannot end up in a log.
#[derive(Default)]
pub struct Identities(Vec<Box<dyn age::Identity + Send + Sync>>);

impl Codec {
    pub fn for_snapshots(destination: &Location) -> Result<Self> {
        let mut recipients = Vec::new();
        if let Some(encryption) = &destination.encryption {
            ensure!(!encryption.recipients.is_empty(), "encryption has no recipients: give a public key to encrypt to");
            for (place, key) in encryption.recipients.iter().enumerate() {
                let invalid = |why| anyhow!("encryption.recipients[{place}] is not an age public key: {why}");
                recipients.push(key.parse().map_err(invalid)?);
            }
        }
        Ok(Self { compress: destination.compression.is_some(), recipients })
    }

    pub fn for_segments(destination: &Location) -> Result<Self> {
        Ok(Self { compress: true, ..Self::for_snapshots(destination)? })
    }

    pub fn encrypts(&self) -> bool {
        !self.recipients.is_empty()
    }

    /// The name of a snapshot's file, which says how to read it.
    pub fn file_name(&self, name: &str) -> String {
        let compressed = if self.compress { COMPRESSED } else { "" };
        let encrypted = if self.encrypts() { ENCRYPTED } else { "" };
        format!("{name}.db{compressed}{encrypted}")
    }

    /// What [`Self::file_name`] made this from. It may have folders before it.
    pub fn stem(file_name: &str) -> &str {
        let name = file_name.strip_suffix(ENCRYPTED).unwrap_or(file_name);
        let name = name.strip_suffix(COMPRESSED).unwrap_or(name);
        name.strip_suffix(".db").unwrap_or(name)
    }

    /// Whether [`Self::file_name`] could have made this.
    pub fn is_snapshot(file_name: &str) -> bool {
        file_name[Self::stem(file_name).len()..].starts_with(".db")
    }

    /// Whether a file of this name is the database as it is.
    pub fn is_plain(file_name: &str) -> bool {
        !file_name.ends_with(ENCRYPTED) && !file_name.ends_with(COMPRESSED)
    }

    pub fn encoder<W: Write>(&self, output: W) -> Result<Encoder<W>> {
        let encryptor = if self.encrypts() {
            let recipients = self.recipients.iter().map(|recipient| recipient as &dyn age::Recipient);
            Encryptor::On(age::Encryptor::with_recipients(recipients)?.wrap_output(output)?)
        } else {
            Encryptor::Off(output)
        };
        Ok(Encoder(if self.compress {
            Compressor::On(zstd::Encoder::new(encryptor, LEVEL)?)
        } else {
            Compressor::Off(encryptor)
        }))
    }
}

impl<W: Write> Encoder<W> {
    /// Without this, the stream is cut short.
    pub fn finish(self) -> io::Result<W> {
        let encryptor = match self.0 {
            Compressor::Off(encryptor) => encryptor,
            Compressor::On(compressor) => compressor.finish()?,
        };
        match encryptor {
            Encryptor::Off(output) => Ok(output),
            Encryptor::On(encryptor) => encryptor.finish(),
        }
    }
}

impl<W: Write> Write for Encoder<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            Compressor::Off(encryptor) => encryptor.write(bytes),
            Compressor::On(compressor) => compressor.write(bytes),
        }
    }

    /// Only `finish` makes a stream readable.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<W: Write> Write for Encryptor<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Off(output) => output.write(bytes),
            Self::On(encryptor) => encryptor.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Identities {
    /// There are none if there is no such file.
    pub fn read(file: &Path) -> Result<Self> {
        if !file.exists() {
            return Ok(Self::default());
        }
        let text = std::fs::read_to_string(file).context("read the age identity")?;
        let mut identities = Self::default();
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let invalid = |_| anyhow!("the age identity has a line that is not a key such as AGE-SECRET-KEY-1…");
            identities.0.push(Box::new(line.parse::<age::x25519::Identity>().map_err(invalid)?));
        }
        Ok(identities)
    }

    /// The database in a snapshot's file, which is decoded as its name says.
    pub fn decode_file<'a>(&self, file_name: &str, input: impl BufRead + 'a) -> Result<Box<dyn Read + 'a>> {
        let decrypted = file_name.strip_suffix(ENCRYPTED);
        self.decode(input, decrypted.is_some(), decrypted.unwrap_or(file_name).ends_with(COMPRESSED))
    }

    pub(super) fn decode<'a>(
        &self,
        input: impl BufRead + 'a,
        is_encrypted: bool,
        is_compressed: bool,
    ) -> Result<Box<dyn Read + 'a>> {
        let decrypted: Box<dyn Read + 'a> = if is_encrypted { Box::new(self.decrypt(input)?) } else { Box::new(input) };
        Ok(if is_compressed { Box::new(zstd::Decoder::new(decrypted)?) } else { decrypted })
    }

    fn decrypt<R: BufRead>(&self, input: R) -> Result<age::stream::StreamReader<R>> {
        ensure!(!self.0.is_empty(), "it is encrypted: give its private key, in encryption.identitySecretRef");
        let identities = self.0.iter().map(|identity| identity.as_ref() as &dyn age::Identity);
        match age::Decryptor::new_buffered(input)?.decrypt(identities) {
            Err(age::DecryptError::NoMatchingKeys) => Err(anyhow!("it is encrypted to another key than those given")),
            other => Ok(other?),
        }
    }
}
