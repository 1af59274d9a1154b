//! Services and their addresses, on a cluster with both IP families.

use super::api::selects;
use super::{Api, World};
use quorate_core::model::{
    BudgetSpec, CLIENT_PORT, Callers, Field, Fields, Kind, Metadata, NetworkSpec, Object, Pod, Routing, Service,
    Settings, SettingsPatch, WriteError,
};
use serde_json::{Value, json};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// A node port that someone else's Service has.
const TAKEN_NODE_PORT: u16 = 30001;
const FREE_NODE_PORT: u16 = 30002;
/// The client Service's port, if the manifest gives one.
const OTHER_PORT: u16 = 443;
/// No Service ever gets this address.
const ELSEWHERE: Ipv4Addr = Ipv4Addr::new(198, 51, 100, 1);

/// What the user has asked of the client Service, the budget and the NetworkPolicy.
#[derive(Clone, Debug, Default)]
pub struct NetworkManifest {
    pub node_port: Option<u16>,
    pub has_no_budget: bool,
    pub min_available: Option<usize>,
    pub has_policy: bool,
}

impl NetworkManifest {
    pub(super) fn set(&mut self, field: &str, value: &str) -> Option<()> {
        match (field, value) {
            ("service", "none") => self.node_port = None,
            ("service", "node-port") => self.node_port = Some(FREE_NODE_PORT),
            ("service", "taken-port") => self.node_port = Some(TAKEN_NODE_PORT),
            ("pdb", "on") => self.has_no_budget = false,
            ("pdb", "off") => self.has_no_budget = true,
            ("pdb", count) => self.min_available = Some(count.parse().ok()?),
            ("network-policy", on) => self.has_policy = on.parse().ok()?,
            _ => return None,
        }
        Some(())
    }

    pub(super) fn spec(&self) -> NetworkSpec {
        let fields = |node_port| {
            let port = json!({"name": "client", "port": OTHER_PORT, "targetPort": CLIENT_PORT, "nodePort": node_port});
            Fields::from([(Field::Type, json!("NodePort")), (Field::Ports, json!([port]))])
        };
        NetworkSpec {
            service: Settings { fields: self.node_port.map(fields).unwrap_or_default(), ..Settings::default() },
            callers: self.has_policy.then(Callers::default),
        }
    }

    pub(super) fn budget(&self) -> BudgetSpec {
        BudgetSpec { is_off: self.has_no_budget, min_available: self.min_available, ..BudgetSpec::default() }
    }
}

impl Api {
    /// The Pods that a connection to the client port of this address can reach.
    pub fn behind(&self, address: IpAddr) -> impl Iterator<Item = &Pod> {
        let has_port =
            |service: &&Service| service.routing.ports.iter().any(|port| port.port == i32::from(CLIENT_PORT));
        let service = self.services.values().find(|service| service.addresses.contains(&address)).filter(has_port);
        self.pods
            .values()
            .filter(move |pod| pod.ready && service.is_some_and(|service| selects(&service.routing.selector, pod)))
    }

    /// The first that no Service has and no alias leads to. A counter would tell states apart that are the same.
    fn unused_addresses(&self, dual_stack: bool) -> Vec<IpAddr> {
        let of_aliases = self.alias_slices.values().filter_map(|slice| Some(&slice.aliases.as_ref()?.address));
        let used: Vec<_> = self.services.values().flat_map(|service| &service.addresses).chain(of_aliases).collect();
        let pair = |host: u8| -> [IpAddr; 2] {
            [Ipv4Addr::new(192, 0, 2, host).into(), Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, host.into()).into()]
        };
        let free = (1..=u8::MAX).map(pair).find(|pair| pair.iter().all(|address| !used.contains(&address)));
        free.into_iter().flatten().take(if dual_stack { 2 } else { 1 }).collect()
    }
}

impl World {
    pub(super) fn create_service(
        &mut self,
        name: &str,
        metadata: &Metadata,
        routing: &Routing,
        fields: &Fields,
    ) -> Result<(), WriteError> {
        let object = self.create(Kind::Service, name, metadata)?;
        let dual_stack = fields.get(&Field::IpFamilyPolicy).is_some_and(|policy| policy != "SingleStack");
        let addresses = if routing.headless { Vec::new() } else { self.api.unused_addresses(dual_stack) };
        let service = Service { object, routing: routing.clone(), addresses, fields: fields.clone() };
        self.api.services.insert(name.into(), service);
        Ok(())
    }

    pub(super) fn reroute(&mut self, existing: &Service, routing: &Routing) -> Result<(), WriteError> {
        let mut service =
            Service { object: self.update(&existing.object)?, routing: routing.clone(), ..existing.clone() };
        if routing.ports.is_empty() {
            service.routing.ports.clone_from(&existing.routing.ports);
        } else {
            service.fields.remove(&Field::Ports);
        }
        self.api.services.insert(service.object.name.clone(), service);
        Ok(())
    }

    pub(super) fn configure(&mut self, object: &Object, patch: &SettingsPatch) -> Result<(), WriteError> {
        let ports = patch.fields.get(&Field::Ports);
        if self.real.is_none() && ports.is_some_and(|ports| ports[0]["nodePort"] == TAKEN_NODE_PORT) {
            return Err(WriteError::Rejected("provided port is already allocated".into()));
        }
        self.patch(object, &patch.metadata);
        if object.kind == Kind::Budget {
            if let Some(budget) = &mut self.api.budget {
                merge(&mut budget.fields, &patch.fields);
            }
        } else if let Some(service) = self.api.services.get_mut(&object.name) {
            merge(&mut service.fields, &patch.fields);
            if let Some(ports) = ports {
                service.routing.ports = serde_json::from_value(ports.clone()).unwrap_or_default();
            }
        }
        Ok(())
    }

    /// As when a backup tool makes them again.
    pub(super) fn give_services_new_addresses(&mut self) {
        for name in self.api.services.keys().cloned().collect::<Vec<_>>() {
            let families = self.api.services[&name].addresses.len();
            let addresses = if families == 0 { Vec::new() } else { self.api.unused_addresses(families > 1) };
            self.api.services.entry(name).and_modify(|service| service.addresses = addresses);
        }
    }

    pub(super) fn misdirect_aliases(&mut self) -> Option<()> {
        let slice = self.api.alias_slices.values_mut().next()?;
        slice.aliases.as_mut()?.address = ELSEWHERE.into();
        let name = slice.object.name.clone();
        self.touch(Kind::EndpointSlice, &name).map(drop)
    }
}

fn merge(fields: &mut Fields, patch: &Fields) {
    fields.extend(patch.clone());
    fields.retain(|_, value| *value != Value::Null);
}
