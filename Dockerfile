# The operator's image, for those who have Docker. `make image` builds one without it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package quorate

FROM gcr.io/distroless/cc-debian12
COPY --from=build /source/target/release/quorate /usr/local/bin/quorate
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/quorate"]
