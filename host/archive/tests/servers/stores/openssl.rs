//! Keys, certificates and signatures for the servers.

use super::output;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use std::{path::Path, process::Command};

/// The arguments are split at spaces. Files are in the folder.
pub fn openssl(folder: &Path, arguments: &str) -> Vec<u8> {
    output(Command::new("openssl").current_dir(folder).args(arguments.split(' ')))
}

pub fn digest(folder: &Path, options: &str, text: &str) -> Vec<u8> {
    std::fs::write(folder.join("message"), text).unwrap();
    openssl(folder, &format!("dgst -binary {options} message"))
}

/// Writes public.crt and private.key for a server at this IP address, and gives the certificate of their CA.
pub fn certify(folder: &Path, address: &str) -> String {
    let request = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    openssl(folder, &format!("{request} -subj /CN=ca -keyout ca.key -out ca.crt"));
    let extensions = format!("-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{address}");
    let files = "-CA ca.crt -CAkey ca.key -keyout private.key -out public.crt";
    openssl(folder, &format!("{request} -subj /CN=store {extensions} {files}"));
    std::fs::read_to_string(folder.join("ca.crt")).unwrap()
}

pub fn base64url(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

/// The part of a JSON Web Token that is signed. It holds for an hour.
pub fn token_to_sign(issuer: &str, audience: &str) -> String {
    let now = jiff::Timestamp::now().as_second();
    let header = serde_json::json!({"alg": "RS256", "typ": "JWT", "kid": "only"});
    let claims = serde_json::json!({
        "iss": issuer, "aud": audience, "sub": "system:serviceaccount:shop:backups",
        "iat": now - 60, "nbf": now - 60, "exp": now + 3600,
    });
    format!("{}.{}", base64url(header.to_string()), base64url(claims.to_string()))
}
