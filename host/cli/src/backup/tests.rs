use super::address::{Address, StoreFlags, Uri, names_a_file};
use super::local::{Local, LocalFlags};
use super::moment::time;
use quorate_api::location::Location;
use serde_json::{Value, json};

fn uri(text: &str) -> Uri {
    match text.parse().unwrap() {
        Address::Remote(uri) => uri,
        Address::Local(path) => panic!("{text} was taken for the path {path:?}"),
    }
}

fn location(json: Value) -> Location {
    serde_json::from_value(json).unwrap()
}

fn destination() -> Location {
    location(json!({
        "s3": {"endpoint": "http://127.0.0.1:9", "bucket": "own", "key": "demo", "credentialsSecretRef": {"name": "s3"}},
        "encryption": {"identitySecretRef": {"name": "age"}},
    }))
}

fn variables(pairs: &[(&str, &str)]) -> impl Fn(&str) -> Option<String> {
    move |name| pairs.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string())
}

#[test]
fn a_time_has_a_zone_or_is_so_long_ago() {
    let read = |text| time(text, "2026-03-01T12:00:00Z".parse().unwrap()).map(|time| time.to_string());
    for (text, expected) in [
        ("2026-03-01T09:30:00Z", "2026-03-01T09:30:00Z"),
        ("2026-03-01T09:30:00.25+01:00", "2026-03-01T08:30:00.25Z"),
        ("10m", "2026-03-01T11:50:00Z"),
        ("10m ago", "2026-03-01T11:50:00Z"),
        ("2h30m", "2026-03-01T09:30:00Z"),
        ("1d", "2026-02-28T12:00:00Z"),
    ] {
        assert_eq!(read(text).as_deref(), Ok(expected));
    }
    assert!(read("2026-03-01 09:30").unwrap_err().contains("no time zone: write 2026-03-01T09:30:00Z"));
    for text in ["", "10", "yesterday", "1mo", "09:30", "09:30:00", "7000000d"] {
        assert!(read(text).unwrap_err().contains("such as 2026-03-01T09:30:00Z"), "{text}");
    }
}

#[test]
fn an_address_is_a_store_or_a_path() {
    for text in ["s3://backups/etcd/demo", "az://backups/demo", "pvc://shelf/demo"] {
        assert_eq!(uri(&format!("{text}/")).location(None).uri(), text);
    }
    assert_eq!(uri("s3://backups").path, "");
    assert_eq!("file:///srv/demo".parse(), Ok(Address::Local("/srv/demo".into())));
    for text in ["", "s3://", "s3:///demo", "s3://key:secret@backups", "ftp://backups", "https://127.0.0.1/backups"] {
        assert!(text.parse::<Address>().unwrap_err().contains("s3://BUCKET/KEY"), "{text}");
    }
    assert_eq!(["a/b.db", "b.db.zst.age", "a.db/b", "demo"].map(names_a_file), [true, true, false, false]);
}

#[test]
fn the_same_kind_of_store_has_the_clusters_settings() {
    let for_pod = |text, flags: StoreFlags| flags.apply_for_pod(uri(text).location(Some(&destination())));
    let other = for_pod("s3://other/old", StoreFlags::default()).unwrap();
    assert_eq!(other.uri(), "s3://other/old");
    assert_eq!((other.credentials_secret(), other.identity_secret()), (Some("s3"), Some("age")));
    assert_eq!(other.s3.unwrap().endpoint, "http://127.0.0.1:9");

    let azure = || StoreFlags { account: Some("account".into()), ..StoreFlags::default() };
    assert!(for_pod("az://other/old", azure()).unwrap_err().to_string().contains("--secret"));
    let named = for_pod("az://other/old", StoreFlags { secret: Some("azure".into()), ..azure() }).unwrap();
    assert_eq!((named.s3.is_none(), named.credentials_secret()), (true, Some("azure")));
}

#[test]
fn a_flag_wins_over_a_manifest_and_that_over_the_environment() {
    let environment = variables(&[("AWS_ENDPOINT_URL", "http://127.0.0.1:1"), ("AWS_REGION", "north")]);
    let s3 = |flags: StoreFlags, location| flags.apply(location, &environment).unwrap().s3.unwrap();
    let bare = s3(StoreFlags::default(), uri("s3://backups").location(None));
    assert_eq!((bare.endpoint.as_str(), bare.region.as_deref()), ("http://127.0.0.1:1", Some("north")));
    assert_eq!(s3(StoreFlags::default(), destination()).endpoint, "http://127.0.0.1:9");
    let flags = StoreFlags { endpoint: Some("http://127.0.0.1:2".into()), ..StoreFlags::default() };
    assert_eq!(s3(flags, destination()).endpoint, "http://127.0.0.1:2");
}

#[test]
fn only_the_flag_allows_ambient_credentials_on_this_machine() {
    let manifest =
        location(json!({"s3": {"endpoint": "http://127.0.0.1:9", "bucket": "b", "ambientCredentials": true}}));
    let open = |flag, pairs| Local::bucket(manifest.clone(), flag, &LocalFlags::default(), &variables(pairs));
    assert!(open(false, &[]).err().unwrap().to_string().contains("set AWS_ACCESS_KEY_ID"));
    assert!(open(true, &[]).unwrap().location.s3.unwrap().ambient_credentials);
    let with_keys = open(false, &[("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "key")]).unwrap();
    assert!(!with_keys.location.s3.unwrap().ambient_credentials);
}

#[cfg(unix)]
#[test]
fn credentials_are_in_a_private_folder_that_does_not_last() {
    use std::os::unix::fs::PermissionsExt;
    let environment = variables(&[("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "key")]);
    let local = Local::bucket(destination(), false, &LocalFlags::default(), &environment).unwrap();
    let folder = local.mounts.store.parent().unwrap().to_owned();
    assert_eq!(std::fs::read(local.mounts.store.join("AWS_SECRET_ACCESS_KEY")).unwrap(), b"key");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    drop(local);
    assert!(!folder.exists());
}
