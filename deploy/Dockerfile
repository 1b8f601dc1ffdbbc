# One image with every program and Redis; compose.yaml chooses which a container runs. Packages are
# installed before any source is copied, so those layers are rebuilt only when the list changes.

FROM debian:12-slim AS base
COPY deploy/install deploy/packages /src/deploy/
RUN /src/deploy/install image store && apt-get clean && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin umpire \
 && install -d -o umpire -g umpire /data

FROM base AS build
RUN /src/deploy/install build
COPY CMakeLists.txt /src/
COPY deploy/build /src/deploy/
COPY proto /src/proto
COPY shared /src/shared
COPY services /src/services
RUN /src/deploy/build product /build

FROM base
COPY --from=build /build/bin /usr/local/bin
COPY deploy/content /usr/local/share/umpire/content
# COPY keeps the modes of the checkout, which a strict umask may have closed to other users.
RUN chmod -R a+rX /usr/local/share/umpire
USER 10001:10001
WORKDIR /data
CMD ["umpire", "--help"]
