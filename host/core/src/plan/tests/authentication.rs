use crate::model::*;
use crate::testing::{CLUSTER_ID, NEW_PASSWORD, OLD_PASSWORD, settled};

const THIRD_PASSWORD: PasswordId = PasswordId(3);

fn with_old_password() -> Observation {
    let mut observed = settled();
    observed.installed().passwords.current = Some((OLD_PASSWORD, CLUSTER_ID));
    observed
}

fn told(observed: &Observation) -> Option<AuthRequest> {
    observed.writes().into_iter().find_map(|write| match write {
        Write::EtcdAuth { request, .. } => Some(request),
        _ => None,
    })
}

fn recorded(observed: &Observation) -> Option<Passwords> {
    observed.writes().into_iter().find_map(|write| match write {
        Write::Install { order, .. } => Some(order.passwords),
        _ => None,
    })
}

#[test]
fn a_new_password_is_recorded_before_etcd_is_told() {
    let mut observed = with_old_password();
    observed.ask_for_password(NEW_PASSWORD);
    let both = Passwords { current: Some((OLD_PASSWORD, CLUSTER_ID)), next: Some(NEW_PASSWORD) };
    assert_eq!((told(&observed), recorded(&observed)), (None, Some(both)));

    observed.installed().passwords = both;
    assert_eq!(told(&observed), Some(AuthRequest::Enable(NEW_PASSWORD)));
    assert_eq!(recorded(&observed), Some(Passwords { current: Some((NEW_PASSWORD, CLUSTER_ID)), next: None }));
}

#[test]
fn a_password_that_may_have_reached_etcd_is_kept_until_etcd_says() {
    let mut observed = with_old_password();
    observed.installed().passwords.next = Some(NEW_PASSWORD);
    observed.ask_for_password(THIRD_PASSWORD);
    assert_eq!(recorded(&observed), None);
    for (works, kept) in [(true, NEW_PASSWORD), (false, OLD_PASSWORD)] {
        observed.credentials.doubted_password_works = Some(works);
        assert_eq!(recorded(&observed), Some(Passwords { current: Some((kept, CLUSTER_ID)), next: None }));
    }
}

#[test]
fn restored_data_gets_the_password_again() {
    let mut observed = settled();
    observed.ask_for_password(OLD_PASSWORD);
    observed.installed().passwords.current = Some((OLD_PASSWORD, EtcdId(1)));
    assert_eq!(recorded(&observed).unwrap().next, Some(OLD_PASSWORD));
}

#[test]
fn only_the_spec_turns_authentication_off() {
    let mut observed = with_old_password();
    assert_eq!(told(&observed), Some(AuthRequest::Disable));

    observed.ask_for_password(OLD_PASSWORD);
    observed.credentials.password = Some(Err("the Secret root does not exist".into()));
    assert_eq!(told(&observed), None);
    assert_eq!(observed.report(Ok(())).stalled.reason, "BadCredentials");
}
