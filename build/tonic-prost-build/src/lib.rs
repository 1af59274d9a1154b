//! Takes the place of `tonic-prost-build` in the build script of `etcd-client`, so that building needs no `protoc`.
//!
//! It offers only what that script calls, and parses with protox, a protobuf compiler written in Rust. It cannot wrap
//! the published crate, because cargo replaces that one everywhere.

use std::error::Error;
use tonic_build::{CodeGenBuilder, manual::Method};

pub fn configure() -> Builder {
    Builder { build_server: true }
}

pub struct Builder {
    build_server: bool,
}

impl Builder {
    pub fn build_server(self, build_server: bool) -> Self {
        Self { build_server }
    }

    /// Writes one Rust file for each protobuf package into `OUT_DIR`.
    pub fn compile_protos(self, files: &[&str], includes: &[&str]) -> Result<(), Box<dyn Error>> {
        let descriptors = protox::compile(files, includes)?;
        prost_build::Config::new().service_generator(Box::new(self)).compile_fds(descriptors)?;
        Ok(())
    }
}

impl prost_build::ServiceGenerator for Builder {
    fn generate(&mut self, parsed: prost_build::Service, source: &mut String) {
        let service = Service { methods: parsed.methods.iter().map(method).collect(), parsed };
        let mut generator = CodeGenBuilder::new();
        generator.build_transport(false);
        source.push_str(&generator.generate_client(&service, "").to_string());
        if self.build_server {
            source.push_str(&generator.generate_server(&service, "").to_string());
        }
    }
}

fn method(parsed: &prost_build::Method) -> Method {
    // Each client is generated in a module of its own, beneath the one with the messages.
    let mut method = Method::builder()
        .name(&parsed.name)
        .route_name(&parsed.proto_name)
        .input_type(format!("super::{}", parsed.input_type))
        .output_type(format!("super::{}", parsed.output_type))
        .codec_path("tonic_prost::ProstCodec");
    if parsed.client_streaming {
        method = method.client_streaming();
    }
    if parsed.server_streaming {
        method = method.server_streaming();
    }
    method.build()
}

/// tonic-build's own type has one name for a service, but etcd's `KV` is `Kv` in Rust.
struct Service {
    parsed: prost_build::Service,
    methods: Vec<Method>,
}

impl tonic_build::Service for Service {
    type Comment = String;
    type Method = Method;

    fn name(&self) -> &str {
        &self.parsed.name
    }

    fn package(&self) -> &str {
        &self.parsed.package
    }

    fn identifier(&self) -> &str {
        &self.parsed.proto_name
    }

    fn methods(&self) -> &[Method] {
        &self.methods
    }

    fn comment(&self) -> &[String] {
        &[]
    }
}
