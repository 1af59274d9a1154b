//! Where a snapshot is, as the API spells it and as the planner does.

use k8s_openapi::api::core::v1::LocalObjectReference;
use quorate_api::snapshot::{self as api, Pvc, S3};
use quorate_core::model::{Bucket, Location, Store};

/// None if it names no store, which the schema does not allow.
pub fn read(location: &api::Location) -> Option<Location> {
    if let Some(s3) = &location.s3 {
        let bucket = Bucket {
            endpoint: s3.endpoint.clone(),
            name: s3.bucket.clone(),
            credentials_secret: s3.credentials_secret_ref.name.clone(),
            region: s3.region.clone(),
            force_path_style: s3.force_path_style,
        };
        return Some(Location { store: Store::Bucket(Box::new(bucket)), path: s3.key.clone() });
    }
    let pvc = location.pvc.as_ref()?;
    Some(Location { store: Store::Volume { claim: pvc.claim_name.clone() }, path: pvc.sub_path.clone() })
}

pub fn render(location: &Location) -> api::Location {
    match &location.store {
        Store::Bucket(bucket) => {
            let s3 = S3 {
                endpoint: bucket.endpoint.clone(),
                bucket: bucket.name.clone(),
                key: location.path.clone(),
                credentials_secret_ref: LocalObjectReference { name: bucket.credentials_secret.clone() },
                region: bucket.region.clone(),
                force_path_style: bucket.force_path_style,
            };
            api::Location { s3: Some(s3), pvc: None }
        }
        Store::Volume { claim } => {
            api::Location { s3: None, pvc: Some(Pvc { claim_name: claim.clone(), sub_path: location.path.clone() }) }
        }
    }
}
