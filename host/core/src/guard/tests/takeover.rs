//! The cases that delete a source's own objects too soon, or the wrong ones.

use super::case::*;
use crate::model::*;

/// Deletes one of the source's objects, in a takeover that `change` has disturbed.
fn delete(name: &'static str, change: impl FnOnce(&mut Observation)) -> Case {
    write(name, |observed| {
        observed.take_over();
        change(observed);
        Write::DeleteSourceObject(observed.source_objects[0].clone())
    })
}

pub fn source_object_is_listed() -> Vec<Case> {
    vec![
        delete("the object has been made again", |observed| observed.source_objects[0].reference.uid = "new".into()),
        delete("the takeover is over", |observed| observed.ledger_mut().source.as_mut().unwrap().parts.clear()),
        write("an object that is not listed loses its finalizers", |observed| {
            observed.take_over();
            observed.source_objects[0].reference.name = "other".into();
            Write::ReleaseSourceObject { object: observed.source_objects[0].clone(), finalizers: Vec::new() }
        }),
    ]
}

pub fn everything_is_taken_over() -> Vec<Case> {
    vec![
        delete("the source still holds a Pod", |observed| observed.pod("demo-1").object.give_away()),
        delete("the source still holds a volume", |observed| observed.volume("demo-1").object.give_away()),
        delete("the source still holds a Service", |observed| observed.service("demo").object.give_away()),
    ]
}
