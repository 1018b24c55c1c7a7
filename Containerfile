FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock LICENSE ./
COPY crates crates
RUN cargo build --release --locked --package podgate

# The C library and the public CAs, for registries; no shell and no package manager.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/podgate /usr/local/bin/podgate
COPY --from=build /source/LICENSE /usr/share/doc/podgate/LICENSE
# A number, so that a kubelet can tell that it is not root. Any other user works too.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/podgate"]
