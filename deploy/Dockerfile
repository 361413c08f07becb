# One party: cleaved, and cleave to drive it. Build from the root of the checkout.

# Any image with glibc and a shell.
ARG BASE=debian:bookworm-slim
# Any image with bash and micromamba.
ARG BUILDER=mambaorg/micromamba:2
# Where the programs come from: `source`, or `archive` for what `./run package` left in dist/.
ARG PROGRAMS=source

FROM ${BUILDER} AS source
USER root
ENV CLEAVE_CACHE=/root/.cache/cleave MAMBA_ROOT_PREFIX=/root/.cache/cleave/mamba
COPY . /src
RUN --mount=type=cache,target=/root/.cache/cleave /src/run install /opt/cleave

FROM scratch AS archive
ARG ARCHIVE=dist/cleave-linux-x86_64.tar.zst
ADD ${ARCHIVE} /opt/

FROM ${PROGRAMS} AS programs

FROM ${BASE}
COPY --from=programs /opt/cleave /opt/cleave
# A new volume takes the owner of the folder that it is mounted on. /cards is for Compose.
RUN echo 'cleave:x:10001:10001::/data:/bin/sh' >>/etc/passwd && \
    echo 'cleave:x:10001:' >>/etc/group && \
    install -d -o 10001 -g 10001 -m 700 /data /cards
ENV PATH=/opt/cleave/bin:/usr/local/bin:/usr/bin:/bin
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 7443
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["cleave", "-C", "/data/party", "health"]
STOPSIGNAL SIGTERM
CMD ["cleaved", "/data/party"]
