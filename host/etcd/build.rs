//! Generates the gRPC client with a protobuf compiler written in Rust, so that building needs no `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["etcd.proto"], ["proto"])?;
    Ok(tonic_prost_build::configure().build_server(false).build_transport(false).compile_fds(descriptors)?)
}
