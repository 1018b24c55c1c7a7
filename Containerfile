# To use a binary that is already built, replace the first stage with a folder of the same files:
#   scripts/stage-image DIR && buildah build --build-context files=DIR .
FROM docker.io/library/rust:1.95-trixie AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock LICENSE ./
COPY crates crates
COPY scripts/stage-image scripts/
RUN scripts/stage-image /staged --release

FROM scratch AS files
COPY --from=build /staged /

FROM scratch
COPY --from=files /podgate /usr/local/bin/podgate
COPY --from=files /ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=files /LICENSE /usr/share/doc/podgate/LICENSE
# A number, so that a kubelet can tell that it is not root. Any other user works too.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/podgate"]
