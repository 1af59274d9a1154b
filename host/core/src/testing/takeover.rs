//! A takeover that is about to end.

use crate::model::*;

impl Observation {
    /// Every object has been taken over. The source's ConfigMap and then its StatefulSet are still to be deleted.
    pub fn take_over(&mut self) {
        self.source_objects = vec![source_object("v1", "ConfigMap"), source_object("apps/v1", "StatefulSet")];
        self.ledger_mut().source = Some(Source {
            parts: vec!["uid-part".into()],
            to_delete: self.source_objects.iter().map(|object| object.reference.clone()).collect(),
            services: Default::default(),
            domain: "demo-headless.default.svc".into(),
        });
    }
}

fn source_object(api_version: &str, kind: &str) -> SourceObject {
    let uid = format!("uid-{kind}").into();
    let reference = SourceReference { api_version: api_version.into(), kind: kind.into(), name: "legacy".into(), uid };
    SourceObject { reference, version: "1".into(), finalizers: Vec::new(), deleting: false }
}
