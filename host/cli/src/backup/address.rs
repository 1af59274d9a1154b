//! `--from` and the flags that go with it, as a location.

use crate::output::usage;
use anyhow::Result;
use k8s_openapi::api::core::v1::LocalObjectReference;
use quorate_api::location::{Location, Pvc};
use quorate_archive::format::Codec;
use std::{path::PathBuf, str::FromStr};

const FORMS: &str = "write s3://BUCKET/KEY, az://CONTAINER/KEY, pvc://CLAIM/PATH or a local path";
pub const HEADING: &str = "Store options";
const DEFAULT_REGION: &str = "us-east-1";

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Local(PathBuf),
    Remote(Uri),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Uri {
    pub scheme: Scheme,
    /// The bucket, container or claim.
    pub root: String,
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scheme {
    S3,
    Azure,
    Pvc,
}

/// What a URI does not say about its store.
#[derive(clap::Args, Default, PartialEq)]
pub struct StoreFlags {
    /// The store's URL. Default: the cluster's, or $AWS_ENDPOINT_URL, or the cloud's own.
    #[arg(long, value_name = "URL", value_parser = endpoint, help_heading = HEADING)]
    pub endpoint: Option<String>,
    /// The S3 region. Default: the cluster's, or $AWS_REGION, or us-east-1.
    #[arg(long, help_heading = HEADING)]
    pub region: Option<String>,
    /// Puts the S3 bucket in the path rather than in the host name, as most self-hosted stores need.
    #[arg(long, help_heading = HEADING)]
    pub force_path_style: bool,
    /// The Azure storage account. Default: the cluster's, or $AZURE_STORAGE_ACCOUNT_NAME.
    #[arg(long, help_heading = HEADING)]
    pub account: Option<String>,
    /// The Secret with the store's credentials. The store is then read from a Pod.
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub secret: Option<String>,
    /// Uses the identity that the machine or the Pod is given, which may dial the cloud's metadata address.
    #[arg(long, help_heading = HEADING)]
    pub ambient_credentials: bool,
    /// The Secret with the age keys that decrypt, for a store that is read from a Pod.
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pub identity_secret: Option<String>,
}

/// Looks up an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((scheme, rest)) = text.split_once("://") else {
            return if text.is_empty() { Err(FORMS.into()) } else { Ok(Self::Local(text.into())) };
        };
        let scheme = match scheme {
            "s3" => Scheme::S3,
            "az" => Scheme::Azure,
            "pvc" => Scheme::Pvc,
            "file" => return Ok(Self::Local(rest.into())),
            "http" | "https" => return Err(format!("give the store's URL as --endpoint, and {FORMS}")),
            _ => return Err(FORMS.into()),
        };
        let (root, path) = rest.split_once('/').unwrap_or((rest, ""));
        let is_name = root.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter));
        if root.is_empty() || !is_name {
            return Err(format!("it names no bucket or claim: {FORMS}"));
        }
        Ok(Self::Remote(Uri { scheme, root: root.into(), path: path.trim_matches('/').into() }))
    }
}

impl Uri {
    /// It has the settings of `like`, such as a cluster's destination, as far as that is the same kind of store.
    pub fn location(&self, like: Option<&Location>) -> Location {
        let like = like.cloned().unwrap_or_default();
        let mut location = Location { encryption: like.encryption, ..Location::default() };
        let root = self.root.clone();
        match self.scheme {
            Scheme::S3 => location.s3.insert(like.s3.unwrap_or_default()).bucket = root,
            Scheme::Azure => location.azure.insert(like.azure.unwrap_or_default()).container = root,
            Scheme::Pvc => location.pvc = Some(Pvc { claim_name: root, sub_path: String::new() }),
        }
        location.at(&self.path)
    }
}

impl StoreFlags {
    /// A flag wins over the location's own setting, and that over the environment.
    pub fn apply(&self, mut location: Location, environment: Environment) -> Result<Location> {
        if let Some(s3) = &mut location.s3 {
            s3.region = self.region.clone().or(s3.region.take()).or_else(|| environment("AWS_REGION"));
            s3.force_path_style |= self.force_path_style;
            if let Some(endpoint) = &self.endpoint {
                s3.endpoint = endpoint.clone();
            } else if s3.endpoint.is_empty() {
                let of_aws = format!("https://s3.{}.amazonaws.com", s3.region.as_deref().unwrap_or(DEFAULT_REGION));
                let url = environment("AWS_ENDPOINT_URL").unwrap_or(of_aws);
                s3.endpoint = endpoint(&url).map_err(|why| usage(format!("AWS_ENDPOINT_URL: {why}")))?;
            }
        }
        if let Some(azure) = &mut location.azure {
            azure.endpoint = self.endpoint.clone().or(azure.endpoint.take());
            if let Some(account) = &self.account {
                azure.account = account.clone();
            } else if azure.account.is_empty() {
                let account = environment("AZURE_STORAGE_ACCOUNT_NAME");
                azure.account = account.ok_or_else(|| usage("name the Azure storage account with --account"))?;
            }
        }
        if let Some(name) = &self.identity_secret {
            let reference = LocalObjectReference { name: name.clone() };
            location.encryption.get_or_insert_default().identity_secret_ref = Some(reference);
        }
        Ok(location)
    }

    /// The same for a Pod, to which this machine's environment means nothing.
    pub fn apply_for_pod(&self, location: Location) -> Result<Location> {
        let mut location = self.apply(location, &|_| None)?;
        if self.secret.is_some() || self.ambient_credentials {
            set_credentials(&mut location, self.secret.as_deref(), self.ambient_credentials);
        }
        if let Some((None, false)) = credentials(&mut location) {
            return Err(usage(
                "name the Secret with the store's credentials with --secret, or pass --ambient-credentials",
            ));
        }
        Ok(location)
    }
}

/// Whether it names a snapshot, and not an archive.
pub fn names_a_file(path: &str) -> bool {
    Codec::is_snapshot(path)
}

pub fn set_credentials(location: &mut Location, secret: Option<&str>, ambient: bool) {
    if let Some((reference, is_ambient)) = credentials(location) {
        *reference = secret.map(|name| LocalObjectReference { name: name.into() });
        *is_ambient = ambient;
    }
}

/// A store's Secret, and whether it uses ambient credentials. None for a volume.
fn credentials(location: &mut Location) -> Option<(&mut Option<LocalObjectReference>, &mut bool)> {
    let s3 = location.s3.as_mut().map(|s3| (&mut s3.credentials_secret_ref, &mut s3.ambient_credentials));
    let azure =
        location.azure.as_mut().map(|azure| (&mut azure.credentials_secret_ref, &mut azure.ambient_credentials));
    s3.or(azure)
}

fn endpoint(text: &str) -> Result<String, String> {
    let rest = text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or_default();
    if rest.is_empty() || rest.contains(['@', '?', '#', ' ']) {
        return Err("write a URL such as https://s3.example.com, with no credentials in it".into());
    }
    Ok(text.into())
}
