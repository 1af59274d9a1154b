//! What the spec asks of the client Service and the disruption budget, beyond what keeps them safe.
//!
//! Only what the spec gives is kept in place, and the rest is anyone's to change. So the object records which settings
//! it was given, and one that leaves the spec can go back to its default.

use super::{MetadataPatch, Object, Port, gitops, keys, pairs_difference};
use crate::Pairs;
use crate::words::words;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

words!(
    /// A field of an object's spec. None of these can select other Pods, or claim an address as `externalIPs` does.
    Field {
        Type = "type",
        Ports = "ports",
        SourceRanges = "loadBalancerSourceRanges",
        LoadBalancerClass = "loadBalancerClass",
        AllocateNodePorts = "allocateLoadBalancerNodePorts",
        ExternalTrafficPolicy = "externalTrafficPolicy",
        InternalTrafficPolicy = "internalTrafficPolicy",
        TrafficDistribution = "trafficDistribution",
        SessionAffinity = "sessionAffinity",
        IpFamilyPolicy = "ipFamilyPolicy",
        IpFamilies = "ipFamilies",
        UnhealthyPodEvictionPolicy = "unhealthyPodEvictionPolicy",
    }
);

/// The values are as Kubernetes spells them.
pub type Fields = BTreeMap<Field, Value>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub labels: Pairs,
    pub annotations: Pairs,
    pub fields: Fields,
}

/// One request, so that a load balancer is never without the annotations and ranges that keep it private.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SettingsPatch {
    pub metadata: MetadataPatch,
    /// Null takes a field off.
    pub fields: Fields,
}

/// Which settings an object has been given.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct GivenKeys {
    pub labels: Vec<String>,
    pub annotations: Vec<String>,
    pub fields: Vec<Field>,
}

impl GivenKeys {
    pub fn of(object: &Object) -> Self {
        let recorded = object.annotation(keys::SETTINGS).and_then(|json| serde_json::from_str(json).ok());
        let mut given: Self = recorded.unwrap_or_default();
        // Anyone can edit that record, and must not be able to take the operator's own keys off with it.
        given.labels.retain(|key| !key.starts_with(keys::PREFIX));
        given.annotations.retain(|key| !key.starts_with(keys::PREFIX));
        given
    }
}

impl Settings {
    /// With the record of what was given.
    pub(crate) fn all_annotations(&self) -> Pairs {
        let given = GivenKeys {
            labels: self.labels.keys().cloned().collect(),
            annotations: self.annotations.keys().cloned().collect(),
            fields: self.fields.keys().copied().collect(),
        };
        let mut annotations = self.annotations.clone();
        if given != GivenKeys::default() {
            annotations.insert(keys::SETTINGS.into(), serde_json::json!(given).to_string());
        }
        annotations
    }

    /// What a new Service starts with. The rest comes by a later write, so that a refusal leaves clients a Service.
    pub(crate) fn for_new_service(&self) -> Self {
        let mut first = self.clone();
        // The first family cannot be changed later.
        first.fields.retain(|field, _| matches!(field, Field::Type | Field::IpFamilies | Field::IpFamilyPolicy));
        first.fields.entry(Field::Type).and_modify(|kind| *kind = "ClusterIP".into());
        first
    }

    /// What gives the object these settings, unless it has them. `usual_ports` are the default.
    pub(crate) fn patch(&self, object: &Object, actual: &Fields, usual_ports: &[Port]) -> Option<SettingsPatch> {
        let mut given = GivenKeys::of(object);
        given.annotations.push(keys::SETTINGS.into());
        let mut metadata = MetadataPatch {
            labels: pairs_difference(&object.metadata.labels, &self.labels, given.labels),
            annotations: pairs_difference(&object.metadata.annotations, &self.all_annotations(), given.annotations),
            ..MetadataPatch::default()
        };
        if !metadata.annotations.is_empty() {
            gitops::protect_in_patch(&object.metadata.annotations, &mut metadata.annotations);
        }
        let mut fields = self.fields.clone();
        fields.retain(|field, wanted| !actual.get(field).is_some_and(|actual| field.is_met(actual, wanted)));
        for dropped in given.fields.into_iter().filter(|field| !self.fields.contains_key(field)) {
            fields.extend(dropped.when_dropped(usual_ports).map(|value| (dropped, value)));
        }
        // The API server drops the other fields that only the old type allows, node ports included.
        if fields.get(&Field::Type).is_some_and(|kind| kind != "LoadBalancer") {
            fields.insert(Field::SourceRanges, Value::Null);
        }
        let patch = SettingsPatch { metadata, fields };
        if patch == SettingsPatch::default() { None } else { Some(patch) }
    }
}

impl Field {
    /// The API server adds a second family and node ports of its own accord.
    fn is_met(self, actual: &Value, wanted: &Value) -> bool {
        match (self, actual, wanted) {
            (Self::IpFamilies, Value::Array(actual), Value::Array(wanted)) => actual.starts_with(wanted),
            (Self::Ports, Value::Array(actual), Value::Array(wanted)) => {
                actual.len() == wanted.len()
                    && actual.iter().zip(wanted).all(|(actual, wanted)| includes(actual, wanted))
            }
            _ => actual == wanted,
        }
    }

    /// None if it has to stay as it is.
    fn when_dropped(self, usual_ports: &[Port]) -> Option<Value> {
        match self {
            Self::IpFamilies => None,
            Self::Type => Some("ClusterIP".into()),
            // Were it only taken off, the API server would put the old one back.
            Self::IpFamilyPolicy => Some("SingleStack".into()),
            Self::Ports => Some(serde_json::json!(usual_ports)),
            Self::SourceRanges
            | Self::LoadBalancerClass
            | Self::AllocateNodePorts
            | Self::ExternalTrafficPolicy
            | Self::InternalTrafficPolicy
            | Self::TrafficDistribution
            | Self::SessionAffinity
            | Self::UnhealthyPodEvictionPolicy => Some(Value::Null),
        }
    }
}

fn includes(actual: &Value, wanted: &Value) -> bool {
    wanted.as_object().into_iter().flatten().all(|(key, value)| actual[key] == *value)
}
