//! What an EtcdPolicy's status says of its clusters. A test stands in for their passes.

use super::operator::{HOOK, Operator, question};
use quorate_api::policy::{EtcdPolicyStatus, Failing, Superseded};
use quorate_core::guard::Guard;
use quorate_core::model::{Action, Decision, Input, Names, example, facts};
use quorate_core::policy::{Answer, Consultation};
use serde_json::{Value, from_value, json};
use std::sync::Arc;

fn state(status: &EtcdPolicyStatus) -> (&str, &str, i64) {
    (&status.conditions[1].status, &status.conditions[1].reason, status.clusters)
}

/// A pass in which no policy is asked.
fn rest(operator: &Operator, cluster: &str, labels: Value) {
    let object = json!({"metadata": {"namespace": "default", "name": cluster, "labels": labels}});
    operator.caches.clusters.insert(from_value(object).unwrap());
    operator.catalog.note(&Names::new("default", cluster), &operator.assign("default", labels), Vec::new(), true);
}

/// A pass with something due, in which the only gate gives this answer, if it is asked.
fn pass(operator: &Operator, cluster: &str, decision: Option<Result<Decision, String>>) {
    let assignment = operator.assign("default", json!({}));
    let mut asked = assignment.planner.gates[0].ask(&question()).unwrap();
    let asked = decision.map(|decision| {
        asked.answer = Answer { decision, fuel: 1, memory: 0, log: Vec::new() };
        asked
    });
    operator.catalog.note(&Names::new("default", cluster), &assignment, asked.iter().collect(), false);
}

async fn with_gate() -> Operator {
    let mut operator = Operator::new();
    rest(&operator, "a", json!({}));
    rest(&operator, "b", json!({}));
    operator.apply("freeze", json!({"hook": "gate", "settings": {"freezeAnnotation": "example.com/freeze"}})).await;
    operator
}

fn failing(operator: &Operator) -> Option<Failing> {
    operator.catalog.count(&operator.caches, "freeze", None).failing
}

#[tokio::test]
async fn a_policy_says_whether_it_selects_nothing_serves_or_is_superseded() {
    let mut operator = Operator::new();
    let gold = json!({"tier": "gold"});
    let status = operator.apply("low", json!({})).await;
    assert_eq!(state(&status), ("False", "NoClusters", 0));
    assert_eq!(operator.stored("low")["status"]["clusters"], 0);

    rest(&operator, "plain", json!({}));
    for name in ["a", "b", "c", "d"] {
        rest(&operator, name, gold.clone());
    }
    let status = operator.apply("high", json!({"priority": 1, "clusterSelector": {"matchLabels": gold}})).await;
    assert_eq!(state(&status), ("True", "Serving", 4));
    let status = operator.status_when("low", |status| !status.superseded.is_empty()).await;
    assert_eq!(state(&status), ("True", "Serving", 1));
    let examples = ["default/a", "default/b", "default/c"].map(String::from).into();
    assert_eq!(status.superseded, [Superseded { by: "high".into(), clusters: 4, examples }]);

    operator.catalog.forget(&Names::new("default", "plain"));
    let status = operator.status_when("low", |status| status.clusters == 0).await;
    assert_eq!(state(&status), ("False", "Superseded", 0));

    assert_eq!(state(&operator.apply("trial", json!({"mode": "Shadow"})).await), ("True", "Shadowing", 4));
    let broken = json!({"priority": 2, "settings": {"unhealthyAfter": "soon"}});
    assert_eq!(state(&operator.apply("broken", broken).await), ("False", "NotLoaded", 0));
}

#[tokio::test]
async fn a_gate_is_failing_until_it_answers_there_or_nothing_is_due() {
    let operator = with_gate().await;
    let trapped = |line: u32| Some(Err(format!("it trapped at {line}")));
    pass(&operator, "a", trapped(1));
    pass(&operator, "b", trapped(1));
    let status = operator.status_when("freeze", |status| status.failing.is_some()).await;
    assert_eq!(state(&status), ("False", "Failing", 2));
    assert_eq!(
        status.conditions[1].message,
        "it is failing on 2 of 2 clusters, such as default/a: failed: it trapped at 1"
    );

    pass(&operator, "a", trapped(2));
    pass(&operator, "b", None);
    assert_eq!(failing(&operator), status.failing);

    pass(&operator, "a", Some(Ok(Decision::new(Action::Hold, "not now"))));
    assert_eq!(failing(&operator).unwrap().example, "default/b");
    rest(&operator, "b", json!({}));
    assert_eq!(failing(&operator), None);
}

#[tokio::test]
async fn a_restart_changes_no_count_and_writes_no_status() {
    let operator = with_gate().await;
    let trapped = || Some(Err("it trapped".to_owned()));
    pass(&operator, "b", trapped());
    let before = operator.status_when("freeze", |status| status.failing.is_some()).await;
    let writes = |operator: &Operator| -> u64 {
        operator.stored("freeze")["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap()
    };
    let writes_before = writes(&operator);

    let mut operator = operator.restart("freeze");
    operator.start().await;
    let assert_count_is_as_before = || {
        let count = operator.catalog.count(&operator.caches, "freeze", before.failing.as_ref());
        assert_eq!((count.clusters, &count.failing), (2, &before.failing));
    };
    assert_count_is_as_before();
    rest(&operator, "a", json!({}));
    assert_count_is_as_before();
    pass(&operator, "b", trapped());
    assert_count_is_as_before();

    rest(&operator, "b", json!({}));
    assert_eq!(state(&operator.status_when("freeze", |status| status.failing.is_none()).await), ("True", "Serving", 2));
    assert_eq!(writes(&operator), writes_before + 1);
}

#[tokio::test]
async fn a_refusal_is_a_problem_only_if_the_view_was_real() {
    let operator = Operator::new();
    let assignment = operator.assign("default", json!({}));
    let problem = |input: &Input| {
        let mut asked = Consultation::new(HOOK, operator.serving().as_ref(), input, Guard::default());
        let action = Action::Disown("nobody".into());
        asked.refusal = Some(Guard::default().judge(HOOK, input, &action).unwrap_err());
        asked.answer.decision = Ok(Decision::new(action, "why not"));
        assignment.status(&[asked]).into_iter().find_map(|serving| serving.problem)
    };
    let mut input = Input::new(example::view());
    assert!(problem(&input).unwrap().starts_with("disown nobody was refused"));

    Arc::make_mut(&mut input.view).facts.insert(facts::HYPOTHETICAL.into(), "true".into());
    assert_eq!(problem(&input), None);
}
