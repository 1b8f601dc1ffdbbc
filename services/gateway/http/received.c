#include "received.h"

#include <linux/tcp.h>
#include <netinet/in.h>

bool received_read(int fd, received_counts *counts) {
    struct tcp_info about = {0};
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &about, &(socklen_t){sizeof about}) != 0)
        return false;
    *counts = (received_counts){about.tcpi_data_segs_in, (int64_t)about.tcpi_bytes_received};
    return true;
}
