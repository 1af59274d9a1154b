//! What the spec says about reaching and evicting members. None of it changes a Pod, so it is no part of the goal.

use super::{CLIENT_PORT, Cluster, Field, Ledger, Object, Port, Routing, Settings};
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NetworkSpec {
    /// For the client Service.
    pub service: Settings,
    /// None for no NetworkPolicy.
    pub callers: Option<Callers>,
}

/// Who may reach each port, as the `from` of a NetworkPolicy spells it. None is anyone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Callers {
    pub clients: Option<Vec<Value>>,
    pub metrics: Option<Vec<Value>>,
}

/// All that a NetworkPolicy's rules are rendered from.
#[derive(Clone, Debug, PartialEq)]
pub struct Ingress {
    pub cluster: String,
    pub operator_namespace: String,
    pub callers: Callers,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NetworkPolicy {
    pub object: Object,
    /// None if its rules are not such as the operator writes.
    pub ingress: Option<Ingress>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BudgetSpec {
    pub is_off: bool,
    pub min_available: Option<usize>,
    pub max_unavailable: Option<usize>,
    pub settings: Settings,
}

impl BudgetSpec {
    /// How many of so many voters it asks evictions to leave, which may be fewer than the quorum needs.
    pub fn min_available(&self, voters: usize) -> usize {
        let by_minimum = self.min_available.map_or(0, |least| least.min(voters));
        let by_maximum = self.max_unavailable.map_or(0, |most| voters.saturating_sub(most));
        by_minimum.max(by_maximum)
    }
}

impl Cluster {
    /// Where an agent finds a voter on the client port, whatever the user has made of the client Service.
    pub fn host_for_agents(&self, ledger: &Ledger) -> String {
        if self.agents_need_own_service(ledger) {
            format!("{}.{}.svc", self.names.aliases_service(), self.names.namespace)
        } else {
            self.names.service_host()
        }
    }

    pub fn needs_aliases_service(&self, ledger: &Ledger) -> bool {
        ledger.expects_aliases(&self.names) || self.agents_need_own_service(ledger)
    }

    fn agents_need_own_service(&self, ledger: &Ledger) -> bool {
        let names = &self.names;
        let network = if ledger.client_service(names) == names.cluster { self.spec.network.as_ref() } else { None };
        let field = |field| network.and_then(|network| network.service.fields.get(&field));
        let usual = Routing::wanted(names, ledger, &names.cluster);
        let ports = field(Field::Ports).and_then(|ports| Vec::<Port>::deserialize(ports).ok()).unwrap_or(usual.ports);
        let has_usual_port = ports.iter().any(|port| port.port == i32::from(CLIENT_PORT) && port.leads_to_clients());
        let stays_on_node = field(Field::InternalTrafficPolicy).is_some_and(|policy| policy == "Local");
        !usual.headless && (!has_usual_port || stays_on_node)
    }
}
