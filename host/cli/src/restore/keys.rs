//! `quorate restore --prefix`: putting keys back into a cluster that goes on serving.

use super::{Backup, Restore};
use crate::backup::describe_data;
use crate::backup::now::{self, Naming};
use crate::backup::pods::Pods;
use crate::backup::subject::Subject;
use crate::cluster::shown;
use crate::output::{Verdict, size, table};
use crate::waiting::Waiter;
use anyhow::{Context, Result, bail};
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use quorate_api::agent::{Etcd, Task};
use quorate_api::location::Location;
use quorate_archive::restore::{Difference, KeyState, KeysReport};
use quorate_core::model::CLIENT_PORT;
use quorate_manifests::read;
use quorate_operator::kubernetes::timely;
use quorate_pki::Keyring;
use serde_json::json;

/// Only the operator's flags say otherwise.
const USUAL_DNS_DOMAIN: &str = "cluster.local";

pub async fn run(command: &Restore, subject: &Subject, mut backup: Backup, prefix: &str) -> Result<Verdict> {
    let safety_destination = if command.apply { safety_destination(subject, &backup)? } else { None };
    let etcd = client_service(subject).await?;
    let task = |backup: &Backup, apply| Task::RestoreKeys {
        source: backup.source.clone(),
        etcd: etcd.clone(),
        prefix: prefix.into(),
        apply,
        delete_newer: command.delete_newer,
    };
    let pods = Pods::of(subject, command.agent_image.clone())?;
    let waiter = Waiter::new(&command.timeout)?;
    let compared = pods.run(&task(&backup, false), backup.source.location(), &waiter).await;
    let compared = compared.context("nothing has been changed")?;
    let before: KeysReport = compared.report()?;
    let differences: Vec<Difference> = compared.printed();
    let text = difference(prefix, &before, &differences, command.delete_newer);
    let mut result = json!(before);
    result["differences"] = json!(differences);
    result["applied"] = json!(false);

    let to_delete = if command.delete_newer { before.newer } else { 0 };
    let to_write = before.missing + before.changed + to_delete;
    if to_write == 0 || !command.apply {
        let ending = match to_write {
            0 => "There is nothing to put back. For the keys as they were earlier, give an earlier --time.",
            _ => "Nothing has been changed. Add --apply to do this.",
        };
        return command.output.emit(&result, || text + ending).map(|()| Verdict::Yes);
    }

    command.output.preface(&text)?;
    waiter.go_on().await?;
    let naming = Naming::After(format!("{}-before-restore-", subject.name));
    let safety = now::create(subject, naming, safety_destination).await?;
    now::until_stored(subject, &safety, &waiter).await.context("no key has been changed")?;
    backup.pin_to(&before.restored)?;
    let applied = pods.run(&task(&backup, true), backup.source.location(), &waiter).await;
    let partly = || format!("some keys may have been written, and the EtcdSnapshot {safety} has them as they were");
    let after: KeysReport = applied.with_context(partly)?.report()?;
    result["applied"] = json!(true);
    result["safetySnapshot"] = json!(safety);
    result["written"] = json!(after.written);
    result["overtaken"] = json!(after.overtaken);
    command.output.emit(&result, || conclusion(&after, &safety))?;
    Ok((after.overtaken == 0).into())
}

/// None for the cluster's own destination.
fn safety_destination(subject: &Subject, backup: &Backup) -> Result<Option<Location>> {
    subject.ensure_not_paused()?;
    match (subject.destination(), &backup.snapshot) {
        (Some(_), _) => Ok(None),
        (None, Some((_, archive))) => Ok(Some(archive.clone())),
        (None, None) => {
            bail!("{} has no spec.backup, so there is nowhere to put a safety snapshot: set it", subject.name)
        }
    }
}

async fn client_service(subject: &Subject) -> Result<Etcd> {
    let cluster_id = subject.ledger()?.cluster_id.context("the cluster has no ID yet")?.0;
    let host = subject.cluster.host_for_agents(subject.ledger()?);
    let mut server_name = None;
    if subject.template()?.security().client_tls {
        server_name = Some(name_in_certificate(subject).await.unwrap_or(subject.cluster.names.service_host()));
    }
    Ok(Etcd { address: format!("{host}:{CLIENT_PORT}"), server_name, cluster_id })
}

/// A user's certificate may have only the members' names. They all show the same one, so any of those will do.
async fn name_in_certificate(subject: &Subject) -> Option<String> {
    let names = &subject.cluster.names;
    let secrets = Api::<Secret>::namespaced(subject.client.clone(), &names.namespace);
    let secret = timely(secrets.get(&names.credentials_secret())).await.ok()?;
    let mut keyring = Keyring::default();
    let now = jiff::Timestamp::now().as_second().unsigned_abs();
    let installed = keyring.read_installed(&read::secret_data(&secret), now);
    let ledger = subject.ledger().ok()?;
    let host = ledger.host(names, &ledger.members.first()?.name);
    Some(keyring.client_tls(&installed, &names.server_names(&host, USUAL_DNS_DOMAIN))?.server_name)
}

pub fn difference(prefix: &str, report: &KeysReport, differences: &[Difference], delete_newer: bool) -> String {
    let mut text =
        format!("The keys under {} are compared with:\n{}\n", shown(prefix), describe_data(&report.restored));
    let rows = differences.iter().map(|difference| {
        let (state, action) = match difference.state {
            KeyState::Missing => ("missing", "put back"),
            KeyState::Changed => ("changed", "overwrite"),
            KeyState::Newer if delete_newer => ("newer", "delete"),
            KeyState::Newer => ("newer", "keep"),
        };
        let [then, now] = [difference.bytes_then, difference.bytes_now].map(|bytes| bytes.map_or("-".into(), size));
        vec![shown(&difference.key), state.into(), then, now, action.into()]
    });
    if !differences.is_empty() {
        let header = ["KEY", "STATE", "THEN", "NOW", "ACTION"].map(String::from).into();
        text += &table([header].into_iter().chain(rows));
    }
    let KeysReport { same, missing, changed, newer, .. } = report;
    let unlisted = (missing + changed + newer).saturating_sub(differences.len() as u64);
    if unlisted > 0 {
        text += &format!("and {unlisted} more\n");
    }
    text += &format!("\n{missing} missing, {changed} changed, {newer} newer, {same} the same.\n");
    if *newer > 0 && !delete_newer {
        text += "Newer keys are kept, unless you add --delete-newer.\n";
    }
    text
}

fn conclusion(report: &KeysReport, safety: &str) -> String {
    let mut text = format!("\nKeys written: {}. The EtcdSnapshot {safety} has them as they were.\n", report.written);
    if report.overtaken > 0 {
        text += &format!(
            "Keys left alone, because someone wrote them meanwhile: {}. Run the command again to see them.\n",
            report.overtaken
        );
    }
    text
}
