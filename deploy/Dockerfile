# One party: cleaved, and cleave to drive it. Build from the root of the checkout. The default
# target compiles them, and `--target from-archive` takes what `./run package` left in dist/.

# Any image with a shell and glibc 2.34 or later.
ARG BASE=debian:bookworm-slim
# Any image with bash and micromamba.
ARG BUILDER=mambaorg/micromamba:2

FROM ${BASE} AS runtime
# A new volume takes the owner of the folder that it is mounted on. /cards and /replication are
# for Compose.
RUN echo 'cleave:x:10001:10001::/data:/bin/sh' >>/etc/passwd && \
    echo 'cleave:x:10001:' >>/etc/group && \
    install -d -o 10001 -g 10001 -m 700 /data /cards /replication
ENV PATH=/opt/cleave/bin:/usr/local/bin:/usr/bin:/bin
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 7443
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["cleave", "-C", "/data/party", "health"]
STOPSIGNAL SIGTERM
CMD ["cleaved", "/data/party"]

FROM runtime AS from-archive
ADD dist/cleave-linux-x86_64.tar.zst /opt/

FROM ${BUILDER} AS build
USER root
ENV CLEAVE_CACHE=/root/.cache/cleave MAMBA_ROOT_PREFIX=/root/.cache/cleave/mamba
COPY . /src
RUN --mount=type=cache,target=/root/.cache/cleave /src/run install /opt/cleave

FROM runtime AS from-source
COPY --from=build /opt/cleave /opt/cleave
