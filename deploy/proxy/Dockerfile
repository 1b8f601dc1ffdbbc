# HAProxy for Compose's profile `proxy`. Its context is deploy/, and it needs none of our programs.

FROM debian:12-slim
COPY install packages /src/deploy/
RUN /src/deploy/install proxy && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY proxy/haproxy.cfg proxy/renew proxy/start /etc/umpire/
# COPY keeps the modes of the checkout, which a strict umask may have closed to other users.
RUN chmod -R a+rX /etc/umpire
USER 10001:10001
CMD ["/etc/umpire/start"]
