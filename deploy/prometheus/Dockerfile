# Prometheus for Compose's profile `metrics`. Its context is deploy/.

FROM debian:12-slim
COPY install packages /src/deploy/
RUN /src/deploy/install metrics && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -g 10001 /data
COPY prometheus/*.yaml /etc/umpire/
# COPY keeps the modes of the checkout, which a strict umask may have closed to other users.
RUN chmod -R a+rX /etc/umpire
USER 10001:10001
ENTRYPOINT ["prometheus", "--config.file=/etc/umpire/prometheus.yaml", "--storage.tsdb.path=/data"]
