//! Tests in which something must keep up.

#[test]
fn a_deleted_namespace_loses_at_most_five_seconds_of_writes() {
    crate::together::disaster::loses_its_namespace(Some(std::time::Duration::from_secs(5)));
}
