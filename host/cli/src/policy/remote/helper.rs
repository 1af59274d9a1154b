//! Docker's credential helpers: `docker-credential-NAME get` reads a server's name, and prints its login.

use super::logins::Login;
use anyhow::{Context, Result, bail, ensure};
use oci_client::secrets::RegistryAuth;
use serde::Deserialize;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// Long enough for a person to unlock a keychain.
const DEADLINE: Duration = Duration::from_secs(120);
const MOST_ANSWER_BYTES: u64 = 1 << 20;
/// What a helper prints when it has no login for the server.
const NOT_FOUND: &str = "credentials not found";
/// The user name with which it marks an identity token.
const TOKEN_USER: &str = "<token>";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    #[serde(default, alias = "username")]
    username: String,
    #[serde(alias = "secret")]
    secret: String,
}

/// The program to look for on PATH. A name can never make it a path.
pub fn program(name: &str) -> Result<String> {
    let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character));
    ensure!(
        is_plain,
        "`{name}` is not a credential helper's name: write what follows docker-credential-, such as pass"
    );
    Ok(format!("docker-credential-{name}"))
}

/// None if it has no login for the server. An error never quotes its output, which may hold a secret.
pub async fn ask(program: &str, server: &str) -> Result<Option<Login>> {
    let ran = tokio::time::timeout(DEADLINE, run(program, server)).await;
    let ran = ran.ok().with_context(|| format!("{program} has not answered in {} s", DEADLINE.as_secs()))?;
    let (status, output) = ran.with_context(|| format!("run {program}, which the Docker config names"))?;
    let fix = format!("run `echo {server} | {program} get` to see why");
    if !status.success() {
        ensure!(String::from_utf8_lossy(&output).contains(NOT_FOUND), "{program} has failed: {fix}");
        return Ok(None);
    }
    let Ok(Answer { username, secret }) = serde_json::from_slice(&output) else {
        bail!("{program} has printed no login: {fix}");
    };
    Ok(if secret.is_empty() {
        None
    } else if username == TOKEN_USER {
        Some(Login::IdentityToken(secret))
    } else {
        Some(Login::Ready(RegistryAuth::Basic(username, secret)))
    })
}

async fn run(program: &str, server: &str) -> Result<(ExitStatus, Vec<u8>)> {
    let mut command = tokio::process::Command::new(program);
    let mut child = command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A helper that has only one login need not read this.
        _ = input.write_all(server.as_bytes()).await;
    }
    let mut output = Vec::new();
    if let Some(answer) = child.stdout.take() {
        answer.take(MOST_ANSWER_BYTES).read_to_end(&mut output).await?;
    }
    Ok((child.wait().await?, output))
}
