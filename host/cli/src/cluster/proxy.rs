//! Which proxy leads to the API server, by kubectl's rules.
//!
//! kube has rules of its own, which differ: a name in NO_PROXY does not cover its subdomains, no entry matches an IPv6
//! address, a stray comma is an error, and NO_PROXY overrides the kubeconfig.

use anyhow::{Context, Result, bail};
use hyper::Uri;
use ipnet::IpNet;
use std::net::IpAddr;

/// `configured` is the kubeconfig's proxy-url, and `variable` reads the environment.
pub fn choose(
    server: &Uri,
    configured: Option<&str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>> {
    if let Some(url) = configured.filter(|url| !url.is_empty()) {
        return parse(url).context("use the kubeconfig's proxy-url").map(Some);
    }
    let in_either_case =
        |name: &str| [name, &name.to_lowercase()].into_iter().filter_map(&variable).find(|value| !value.is_empty());
    let (name, default_port) = match server.scheme_str() {
        Some("http") => ("HTTP_PROXY", 80),
        _ => ("HTTPS_PROXY", 443),
    };
    let Some(url) = in_either_case(name) else { return Ok(None) };
    let host = without_brackets(server.host().unwrap_or_default()).to_lowercase();
    let port = server.port_u16().unwrap_or(default_port);
    let exemptions = in_either_case("NO_PROXY").unwrap_or_default().to_lowercase();
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    if is_local || exemptions.split(',').any(|entry| covers(entry.trim(), &host, port)) {
        return Ok(None);
    }
    parse(&url).with_context(|| format!("use {name}")).map(Some)
}

/// No error repeats the URL, which may hold a password.
fn parse(url: &str) -> Result<Uri> {
    let whole = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
    let proxy: Uri = whole.parse().context("it is not a URL such as http://proxy.example.com:3128")?;
    let has_login = proxy.authority().is_some_and(|authority| authority.as_str().contains('@'));
    match proxy.scheme_str() {
        Some("http" | "https") => Ok(proxy),
        Some("socks5" | "socks5h") if has_login => bail!("a SOCKS proxy cannot have a password: use an HTTP proxy"),
        Some("socks5" | "socks5h") => Ok(proxy),
        _ => bail!("its scheme must be http, https or socks5"),
    }
}

/// Whether one entry of NO_PROXY covers the server. An entry that makes no sense covers nothing.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    let is_bare_address = entry.parse::<IpAddr>().is_ok();
    let port_suffix = format!(":{port}");
    let entry = if is_bare_address { entry } else { entry.strip_suffix(&port_suffix).unwrap_or(entry) };
    if let Ok(address) = host.parse::<IpAddr>() {
        let is_in_range = entry.parse().is_ok_and(|range: IpNet| range.contains(&address));
        return is_in_range || without_brackets(entry).parse() == Ok(address);
    }
    match entry.strip_prefix("*.").or(entry.strip_prefix('.')) {
        Some(domain) => is_under(host, domain),
        None => host == entry || is_under(host, entry),
    }
}

fn is_under(host: &str, domain: &str) -> bool {
    !domain.is_empty() && host.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))
}

fn without_brackets(host: &str) -> &str {
    host.trim_start_matches('[').trim_end_matches(']')
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROXY: &str = "http://proxy.example:3128/";

    fn chosen(server: &str, configured: Option<&str>, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let variable = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Ok(choose(&server.parse()?, configured, variable)?.map(|proxy| proxy.to_string()))
    }

    fn is_direct(server: &str, no_proxy: &str) -> bool {
        chosen(server, None, &[("HTTPS_PROXY", PROXY), ("NO_PROXY", no_proxy)]).unwrap().is_none()
    }

    #[test]
    fn no_proxy_covers_names_and_what_is_under_them() {
        let server = "https://api.corp.example:6443";
        for list in ["*", "api.corp.example", "corp.example", ".corp.example", "*.corp.example", "CORP.example:6443"] {
            assert!(is_direct(server, list), "{list}");
        }
        for list in ["", ",", "orp.example", ".api.corp.example", "corp.example:443", "10.0.0.0/8", "."] {
            assert!(!is_direct(server, list), "{list}");
        }
        assert!(is_direct(server, "no/sense,, other , corp.example ,"));
        assert!(is_direct("https://API.corp.example", "corp.example:443"));
    }

    #[test]
    fn no_proxy_covers_addresses_and_ranges_of_both_families() {
        for list in ["*", "10.1.2.3", "10.0.0.0/8", "10.1.2.3:6443"] {
            assert!(is_direct("https://10.1.2.3:6443", list), "{list}");
        }
        for list in ["10.1.2.30", "10.2.0.0/16", "2.3", "10.1.2.3:443", "::/0"] {
            assert!(!is_direct("https://10.1.2.3:6443", list), "{list}");
        }
        for list in ["fd00::443", "FD00:0::443", "[fd00::443]", "[fd00::443]:443", "fd00::/8"] {
            assert!(is_direct("https://[fd00::443]", list), "{list}");
        }
        for list in ["fd00::2", "fd01::/16", "[fd00::443]:6443", "0.0.0.0/0"] {
            assert!(!is_direct("https://[fd00::443]", list), "{list}");
        }
    }

    #[test]
    fn this_machine_is_reached_directly() {
        for server in ["https://localhost:6443", "https://127.0.0.1:6443", "https://[::1]:6443"] {
            assert!(is_direct(server, ""), "{server}");
        }
    }

    #[test]
    fn the_variable_follows_the_scheme_and_may_be_in_either_case() {
        let variables = [("HTTPS_PROXY", ""), ("https_proxy", "proxy.example:3128"), ("no_proxy", "near")];
        assert_eq!(chosen("https://far", None, &variables).unwrap().as_deref(), Some(PROXY));
        assert_eq!(chosen("https://near", None, &variables).unwrap(), None);
        assert_eq!(chosen("http://far", None, &variables).unwrap(), None);
        assert_eq!(chosen("http://far", None, &[("HTTP_PROXY", PROXY)]).unwrap().as_deref(), Some(PROXY));
    }

    #[test]
    fn the_kubeconfig_overrides_the_environment() {
        let variables = [("HTTPS_PROXY", "http://other"), ("NO_PROXY", "*")];
        assert_eq!(chosen("https://localhost", Some(PROXY), &variables).unwrap().as_deref(), Some(PROXY));
    }

    #[test]
    fn an_error_names_the_variable_and_not_its_password() {
        for url in ["ftp://me:hunter2@proxy", "socks5://me:hunter2@proxy", "http://me:hunter2@a b"] {
            let message = format!("{:#}", chosen("https://far", None, &[("HTTPS_PROXY", url)]).unwrap_err());
            assert!(message.starts_with("use HTTPS_PROXY: ") && !message.contains("hunter2"), "{message}");
        }
    }
}
